import { amount, asBytes, fields, limit, misuse, text } from '../arguments.js';
import type { Payload } from '../bytes.js';
import { limits } from '../engine/core.js';
import { documentText } from '../engine/document.js';
import { fromCore } from '../errors.js';
import type { HeadersLike } from '../headers.js';
import { type NodeRequest, parsedBody, readIncoming } from './incoming.js';
import { Keyring, type Parts, type Verified } from './keyring.js';
import type { SchemeDocument, SchemeName } from './scheme.js';

export interface SignerOptions {
  scheme: SchemeName | SchemeDocument;
  /** The current one first. Any verifies; all sign, where the header can hold several. */
  secrets: readonly string[];
  /** @default 32 MiB */
  maxBodyBytes?: number | undefined;
}

/** Only the parts that the scheme signs are needed. */
export interface Message {
  /** The raw bytes, or their text. Never a parsed object. */
  body: string | Uint8Array | ArrayBuffer;
  id?: string | undefined;
  method?: string | undefined;
  /** As the sender wrote it. The path is taken from it. */
  url?: string | undefined;
  /** @default Date.now() */
  nowMs?: number | undefined;
}

export interface Signer {
  /** The headers to add, with lower-case names. */
  sign(message: Message): Record<string, string>;
  /** @throws VerifyError unless the message is genuine and fresh. */
  verify(message: Message & { headers: HeadersLike }): Verified;
  /**
   * Reads a request within the size limit and verifies it. The body comes only from here, so a
   * missing `await` lets nothing in. Give `url` if the scheme signs one that a proxy has changed.
   */
  verifyRequest(
    request: Request | NodeRequest,
    options?: { url?: string | undefined; nowMs?: number | undefined },
  ): Promise<Verified & { body: Uint8Array }>;
  /** The exact bytes that are signed: as `sign` sees them or, given `headers`, as `verify` does. */
  signedBytes(message: Message & { headers?: HeadersLike | undefined }): Uint8Array;
  /** Where the scheme's timestamp is inside the body, sets it and keeps every other byte. */
  stamp(message: Pick<Message, 'body' | 'nowMs'>): string | Uint8Array;
}

const OPTION_FIELDS = new Set(['scheme', 'secrets', 'maxBodyBytes']);
/** The wasm's memory is addressed in 32 bits. */
const LARGEST_BODY = 2 ** 30;

function rawBody(body: unknown, verifying: boolean): Payload {
  const raw = typeof body === 'string' ? body : asBytes(body);
  if (raw === undefined)
    throw verifying
      ? parsedBody()
      : misuse('body', 'must be text or bytes; serialise it first, and send exactly that');
  return raw;
}

function partsOf(message: Message, verifying: boolean): Parts {
  if (typeof message !== 'object' || message === null) throw misuse('message', 'must be an object');
  return {
    body: rawBody(message.body, verifying),
    id: text(message.id, 'id'),
    method: text(message.method, 'method'),
    url: text(message.url, 'url'),
    now: message.nowMs === undefined ? Date.now() : amount(message.nowMs, 'nowMs'),
  };
}

/**
 * Signs and verifies with HMAC-SHA256. The secrets are held out of sight of any logging.
 *
 * @throws TypeError if the scheme is incomplete, or a secret is missing or malformed.
 */
export function createSigner(options: SignerOptions): Signer {
  fields(options, OPTION_FIELDS, 'options');
  const { scheme, secrets, maxBodyBytes } = options;
  if (
    !Array.isArray(secrets) ||
    !Array.from(secrets).every((secret) => typeof secret === 'string')
  ) {
    throw misuse('secrets', 'must be a list of strings; is an environment variable unset?');
  }
  const document = documentText(
    typeof scheme === 'string' ? { extends: scheme } : scheme,
    'scheme',
  );
  const maxBytes = Math.min(limit(maxBodyBytes ?? limits.body, 'maxBodyBytes'), LARGEST_BODY);
  const keyring = new Keyring(document, [...secrets], maxBytes);
  keyring.slot();

  function using<T>(message: Message, work: (parts: Parts, headers: unknown) => T): T {
    try {
      return work(partsOf(message, work === verify), (message as { headers?: unknown }).headers);
    } catch (thrown) {
      throw fromCore(thrown);
    }
  }
  const sign = (parts: Parts): Record<string, string> => keyring.sign(parts);
  const verify = (parts: Parts, headers: unknown): Verified => keyring.verify(parts, headers);

  return Object.freeze<Signer>({
    sign: (message) => using(message, sign),
    verify: (message) => using(message, verify),
    async verifyRequest(request, { url, nowMs } = {}) {
      const body = await readIncoming(request, maxBytes);
      const message = {
        body,
        headers: request.headers,
        method: request.method,
        url: url ?? request.url,
        nowMs,
      };
      return { ...using(message, verify), body };
    },
    signedBytes: (message) =>
      using(message, (parts, headers) => keyring.signedBytes(parts, headers)),
    stamp: (message) => using(message, ({ body, now }) => keyring.stamp(body, now) ?? body),
  });
}
