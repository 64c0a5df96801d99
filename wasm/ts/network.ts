import { kindOf, misuse } from './arguments.js';
import type { Failure } from './response.js';

/** Codes that Node, undici and Bun give only before a request can have been written. */
const UNSENT_CODE =
  /^(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused|ERR_TLS_CERT_ALTNAME_INVALID|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)|CERT_[A-Z_]+|UNABLE_TO_[A-Z_]+|[A-Z_]*SELF_SIGNED_CERT[A-Z_]*)$/;
/** Node's words for a blocked port and a broken handshake. */
const UNSENT_MESSAGE = /^bad port$|^Client network socket disconnected before secure TLS/;

interface ErrorShape {
  code?: unknown;
  syscall?: unknown;
  message?: unknown;
  cause?: unknown;
  errors?: unknown;
}

/**
 * Deno's errors are no proof: they describe only the last of its own sends. `sentOnce` prevents a
 * second, but by means that Deno does not promise.
 */
function neverSent(error: unknown, depth: number): boolean {
  if (typeof error !== 'object' || error === null || depth > 4) return false;
  const { code, syscall, message, cause, errors } = error as ErrorShape;
  if (Array.isArray(errors))
    return errors.length > 0 && errors.every((one) => neverSent(one, depth + 1));
  return (
    syscall === 'connect' ||
    syscall === 'getaddrinfo' ||
    (typeof code === 'string' && UNSENT_CODE.test(code)) ||
    (typeof message === 'string' && UNSENT_MESSAGE.test(message)) ||
    neverSent(cause, depth + 1)
  );
}

/** Names what a runtime threw. Anything unrecognised leaves doubt. */
export function failureOf(error: unknown, timedOut: boolean): Failure {
  if (timedOut) return 'timeout';
  return neverSent(error, 0) ? 'unsent' : 'connection';
}

/** A browser hides a redirect's status. Anything else out of range is no HTTP answer. */
export function statusOf(response: Response): number {
  if (response.type === 'opaqueredirect') return 302;
  if (response.status >= 100 && response.status <= 999) return response.status;
  throw new TypeError('fetch gave a response with no readable status');
}

export function parseUrl(input: unknown): URL {
  if (typeof input !== 'string' && kindOf(input) !== 'URL')
    throw misuse('url', 'must be a string or a URL');
  let url: URL;
  try {
    url = new URL(
      input as string,
      String(input).startsWith('http') ? undefined : globalThis.location?.href,
    );
  } catch {
    throw misuse('url', 'is not a valid absolute URL');
  }
  if (url.username || url.password) throw misuse('url', 'must not hold credentials; use a header');
  return url;
}
