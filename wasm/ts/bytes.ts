/** Text, which stands for its UTF-8, or bytes. */
export type Payload = string | Uint8Array;

export const encoder = new TextEncoder();
export const decoder = new TextDecoder();

export function toBytes(payload: Payload): Uint8Array {
  return typeof payload === 'string' ? encoder.encode(payload) : payload;
}

/** Whether the payload's bytes number more than `limit`. Text is encoded only if it must be. */
export function exceeds(payload: Payload, limit: number): boolean {
  if (payload.length > limit) return true;
  return (
    typeof payload === 'string' && payload.length * 3 > limit && toBytes(payload).length > limit
  );
}

export function concat(chunks: Uint8Array[]): Uint8Array {
  if (chunks.length === 1) return chunks[0] as Uint8Array;
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

export function ignore(): void {}

/** Reads a stream in stages, never further than it is asked to. */
export class BodyReader {
  readonly chunks: Uint8Array[] = [];
  length = 0;
  ended: boolean;
  #stream: ReadableStream<Uint8Array> | null | undefined;
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(stream: ReadableStream<Uint8Array> | null | undefined) {
    this.#stream = stream;
    this.ended = !stream;
  }

  /** Reads to the end, or until more than `limit` bytes are in. */
  async read(limit: number): Promise<void> {
    // Not in the constructor: a body that cannot be read must not cost the caller its status.
    this.#reader ??= this.#stream?.getReader();
    while (this.#reader && !this.ended && this.length <= limit) {
      const { done, value } = await this.#reader.read();
      // A read that is cancelled also reports `done`.
      if (!this.#reader) return;
      if (done) {
        this.ended = true;
      } else {
        this.chunks.push(value);
        this.length += value.byteLength;
      }
    }
  }

  /** Lets go of what is unread. Not awaited, since cancelling can hang. */
  release(): void {
    if (!this.ended) this.#reader?.cancel().catch(ignore);
    this.#reader = this.#stream = undefined;
  }
}
