// Serialises a request once, so that every send has the same bytes.

import { checkSignal } from '../abort.js';
import { asBytes, kindOf, misuse, text } from '../arguments.js';
import { BodyReader, concat, exceeds } from '../bytes.js';
import { outgoingHeaders, TOKEN } from '../headers.js';
import { parseUrl } from '../network.js';
import { guarded } from '../waiting.js';
import type { OutgoingRequest, SendOptions } from './types.js';

export interface Prepared {
  request: OutgoingRequest;
  url: URL;
  signal: AbortSignal | undefined;
  /** Whether the caller lets redirects be followed. */
  follows: boolean;
  /** A body that has yet to be read into `request`. */
  pending: Response | Request | undefined;
}

function tooLarge(maxBytes: number): TypeError {
  return misuse('body', `is over the limit of ${maxBytes} bytes; raise maxRequestBytes`);
}

function isRequest(input: unknown): input is Request {
  return typeof input === 'object' && typeof (input as Request | null)?.url === 'string';
}

const REQUEST_DEFAULTS = {
  cache: 'default',
  credentials: 'same-origin',
  integrity: '',
  keepalive: false,
  mode: 'cors',
  referrerPolicy: '',
};

/** The options that were set on a `Request`, under those given beside it. */
export function withRequestOptions(
  input: unknown,
  given: RequestInit | undefined,
): RequestInit | undefined {
  if (!isRequest(input)) return given;
  const changed = Object.entries(REQUEST_DEFAULTS).flatMap(([name, usual]) => {
    const value = input[name as keyof Request];
    // A page's own navigation has a mode that fetch cannot be given.
    return value === undefined || value === usual || value === 'navigate' ? [] : [[name, value]];
  });
  return changed.length === 0 ? given : { ...Object.fromEntries(changed), ...given };
}

export function prepare(input: unknown, init: SendOptions, maxBytes: number): Prepared {
  const base = isRequest(input) ? input : undefined;
  const url = parseUrl(base ? base.url : input);
  if (url.protocol !== 'https:' && url.protocol !== 'http:')
    throw misuse('url', 'must be HTTP or HTTPS');
  const method = (text(init.method, 'method') ?? base?.method ?? 'GET').toUpperCase();
  if (!TOKEN.test(method) || /^(CONNECT|TRAC[EK])$/.test(method))
    throw misuse('method', 'is not one that fetch can send');
  const headers = outgoingHeaders(init.headers ?? base?.headers, 'headers');
  const prepared: Prepared = {
    request: { method, url: url.href, headers, body: undefined },
    url,
    signal: checkSignal(init.signal === undefined ? base?.signal : init.signal),
    follows: (init.redirect ?? base?.redirect ?? 'follow') === 'follow',
    pending: undefined,
  };

  const body: unknown = init.body ?? undefined;
  if (body === undefined && !base?.body) return prepared;
  if (method === 'GET' || method === 'HEAD')
    throw misuse('body', `cannot be sent with ${method}; set method`);
  const payload = typeof body === 'string' ? body : asBytes(body);
  if (payload === undefined) {
    prepared.pending = body === undefined ? base : wrap(body);
    const type = prepared.pending?.headers.get('content-type');
    if (type) headers['content-type'] ??= type;
  } else if (exceeds(payload, maxBytes)) {
    throw tooLarge(maxBytes);
  } else {
    // Bytes are copied, because the caller may go on to change them.
    prepared.request.body = typeof payload === 'string' ? payload : new Uint8Array(payload);
  }
  return prepared;
}

function wrap(body: unknown): Response {
  const streams = typeof body === 'object' && Symbol.asyncIterator in (body as object);
  if (!streams && !/^(URLSearchParams|FormData|Blob|File|ReadableStream)$/.test(kindOf(body))) {
    throw misuse(
      'body',
      'must be a string, bytes, a form, a Blob or a stream; for JSON, use JSON.stringify',
    );
  }
  return new Response(body as BodyInit);
}

export async function readPending(
  prepared: Prepared,
  maxBytes: number,
  timeoutMs: number,
): Promise<void> {
  const { pending, signal, request } = prepared;
  if (pending?.bodyUsed || pending?.body?.locked) throw misuse('body', 'has already been read');
  const reader = new BodyReader(pending?.body);
  try {
    await guarded(timeoutMs, signal, () => reader.read(maxBytes));
  } catch (cause) {
    // An abort is a result, not a mistake: the operation will end before it sends.
    if (signal?.aborted) return;
    throw new TypeError('body could not be read in time, so nothing was sent', { cause });
  } finally {
    reader.release();
  }
  if (reader.length > maxBytes) throw tooLarge(maxBytes);
  if (!reader.chunks.every(asBytes)) throw misuse('body', 'must be a stream of bytes');
  request.body = new Uint8Array(concat(reader.chunks));
}
