import { asBytes, kindOf, misuse } from './arguments.js';
import type { Payload } from './bytes.js';
import { limits } from './engine/core.js';
import type { HeadersLike } from './headers.js';

/** `unsent` means provably never sent: DNS, a refused connection or the TLS handshake failed. */
export type Failure = 'unsent' | 'timeout' | 'connection';

/** What came back from one send. The body is text, bytes or parsed JSON. */
export type ResponseLike =
  | { status: number; headers?: HeadersLike | undefined; body?: unknown; error?: undefined }
  | { error: Failure; status?: undefined };

const FAILURES: readonly unknown[] = ['unsent', 'timeout', 'connection'];

export function failureCode(failure: Failure): number {
  return FAILURES.indexOf(failure);
}

/** The status, or the failure's code. */
export function statusCode(response: ResponseLike): number {
  if (typeof response !== 'object' || response === null) {
    throw misuse('response', 'must be { status, headers?, body? } or { error }');
  }
  const { status, error } = response;
  if (error === undefined) {
    if (Number.isInteger(status) && status >= 100 && status <= 999) return status;
    throw misuse('response.status', 'must be a whole number from 100 to 999');
  }
  const code = failureCode(error);
  if (code < 0) throw misuse('response.error', "must be 'unsent', 'timeout' or 'connection'");
  if (status !== undefined) throw misuse('response', 'must have status or error, not both');
  return code;
}

/** As much of a body as the core examines, and one byte more to show that it goes on. */
export function examinedPart(body: unknown): Payload | undefined {
  if (typeof body === 'string') {
    return body.length > limits.examined ? body.slice(0, limits.examined + 1) : body;
  }
  if (body === undefined || body === null) return undefined;
  const bytes = asBytes(body);
  if (bytes) return bytes.length > limits.examined ? bytes.subarray(0, limits.examined + 1) : bytes;
  if (/^(ReadableStream|Promise|Blob|Function)$/.test(kindOf(body))) {
    throw misuse('response.body', 'must be text, bytes or parsed JSON; read it first');
  }
  try {
    return examinedPart(JSON.stringify(body));
  } catch {
    // Parsed JSON can be nested too deeply to write out again. It is then unreadable.
    return undefined;
  }
}
