import { misuse } from './arguments.js';
import { put } from './engine/mailbox.js';

type HeaderValue = string | number | readonly string[] | null | undefined;

/** A `Headers`, a record in any letter case, or pairs. */
export type HeadersLike =
  | { get(name: string): unknown }
  | { readonly [name: string]: HeaderValue }
  | Iterable<readonly [string, string] | readonly string[]>;

function eachHeader(
  headers: unknown,
  field: string,
  visit: (name: string, value: unknown) => void,
): void {
  if (typeof headers !== 'object' || headers === null) {
    throw misuse(field, 'must be a Headers, a record or a list of pairs');
  }
  if (Symbol.iterator in headers) {
    for (const pair of headers as Iterable<unknown>) {
      if (!Array.isArray(pair) || typeof pair[0] !== 'string') {
        throw misuse(field, 'must hold [name, value] pairs');
      }
      visit(pair[0].toLowerCase(), pair[1]);
    }
  } else {
    for (const name of Object.keys(headers)) {
      visit(name.toLowerCase(), (headers as Record<string, unknown>)[name]);
    }
  }
}

function putHeader(name: string, value: unknown): void {
  if (value === undefined || value === null) return;
  if (typeof value !== 'string' && typeof value !== 'number' && !Array.isArray(value)) {
    throw misuse(`headers["${name}"]`, 'must be a string');
  }
  put(name);
  put(typeof value === 'string' ? value : String(value));
}

/** Ends the inbox with the headers that are called one of `names`. */
export function putHeaders(headers: unknown, names: readonly string[]): void {
  const lookUp = headers as { get?: (name: string) => unknown; size?: number } | null | undefined;
  // A Map has `get` too, but minds letter case.
  if (typeof lookUp?.get === 'function' && lookUp.size === undefined) {
    for (const name of names) putHeader(name, lookUp.get(name));
  } else if (headers !== undefined && headers !== null) {
    eachHeader(headers, 'headers', (name, value) => {
      if (names.includes(name)) putHeader(name, value);
    });
  }
  put(undefined);
}

export const TOKEN = /^[!#$%&'*+\-.^_`|~\dA-Za-z]+$/;
const FIELD_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
/** Runtimes refuse these only once they are sending, where it would look like a network fault. */
const CONNECTION_HEADERS = new Set(['transfer-encoding', 'keep-alive', 'upgrade', 'expect']);

/** Outgoing headers as a new record with lower-case names, checked before anything is sent. */
export function outgoingHeaders(headers: unknown, field: string): Record<string, string> {
  const record: Record<string, string> = {};
  if (headers === undefined) return record;
  eachHeader(headers, field, (name, given) => {
    // The body is serialised here, so its length is the runtime's to state.
    if (given === undefined || name === 'content-length') return;
    if (!TOKEN.test(name)) throw misuse(field, 'has a name that is not a valid header name');
    if (CONNECTION_HEADERS.has(name)) throw misuse(`${field}["${name}"]`, 'is set by the runtime');
    const value = String(given).trim();
    if (!FIELD_VALUE.test(value)) {
      throw misuse(
        `${field}["${name}"]`,
        'has a line break or a character that a header cannot carry',
      );
    }
    record[name] = Object.hasOwn(record, name) ? `${record[name]}, ${value}` : value;
  });
  return record;
}
