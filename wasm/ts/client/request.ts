// Checks a request, and puts it in the one form that every send will have.

import { checkSignal } from '../abort.js';
import { misuse, text } from '../arguments.js';
import { outgoingHeaders, TOKEN } from '../headers.js';
import { parseUrl } from '../network.js';
import { type PendingBody, readerOf, type Serialised, serialise } from './body.js';
import type { Subject } from './operation.js';
import type { OutgoingRequest, SendOptions } from './types.js';

export interface Prepared extends Subject {
  /** Whether the caller lets redirects be followed. */
  follows: boolean;
  /** A body that has yet to be read into `request`. */
  pending: PendingBody | undefined;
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

export function readMethod(given: unknown, usual: string): string {
  const method = text(given, 'method') ?? usual;
  if (method === 'POST' || method === 'GET') return method;
  if (!TOKEN.test(method) || /^(CONNECT|TRAC[EK])$/i.test(method))
    throw misuse('method', 'is not one that fetch can send');
  return method.toUpperCase();
}

/** Calls share it, so it is never changed or handed out. */
let lastUrl: URL | undefined;

/** Writes mostly go to the same URL as the one before, and parsing it costs more than deciding. */
function readUrl(input: unknown): URL {
  if (lastUrl && input === lastUrl.href) return lastUrl;
  const url = parseUrl(input);
  if (url.protocol !== 'https:' && url.protocol !== 'http:')
    throw misuse('url', 'must be HTTP or HTTPS');
  lastUrl = url;
  return url;
}

export function prepare(input: unknown, init: SendOptions, maxBytes: number): Prepared {
  const base = isRequest(input) ? input : undefined;
  const url = readUrl(base ? base.url : input);
  const method = readMethod(init.method ?? base?.method, 'GET');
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
  const reading = body === undefined ? readerOf(base as Request) : serialise(body, maxBytes);
  if (typeof reading === 'function') prepared.pending = reading;
  else fill(prepared.request, reading);
  return prepared;
}

function fill(request: OutgoingRequest, { payload, type }: Serialised): void {
  request.body = payload;
  if (type) request.headers['content-type'] ??= type;
}

/** Reads a body that is not in memory. After an abort, one that is too slow stays `pending`. */
export async function readPending(
  prepared: Prepared,
  maxBytes: number,
  timeoutMs: number,
): Promise<void> {
  const serialised = await prepared.pending?.({ maxBytes, timeoutMs, signal: prepared.signal });
  if (!serialised) return;
  fill(prepared.request, serialised);
  prepared.pending = undefined;
}
