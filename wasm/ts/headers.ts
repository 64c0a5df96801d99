import { misuse } from './arguments.js';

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

function linesOf(name: string, value: unknown): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.map((one) => linesOf(name, String(one))).join('');
  if (typeof value === 'number') return `${name}: ${value}\n`;
  if (typeof value !== 'string') throw misuse(`headers["${name}"]`, 'must be a string');
  // A line break in a value must not pass for the start of another header.
  return `${name}: ${value.includes('\n') ? value.replaceAll('\n', ' ') : value}\n`;
}

/** The headers that are called one of `names`, as the `name: value` lines that the core reads. */
export function headerLines(headers: unknown, names: readonly string[]): string {
  if (headers === undefined || headers === null) return '';
  const lookUp = headers as { get?: (name: string) => unknown };
  let lines = '';
  // A Map, known by its `clear`, has `get` too but minds letter case.
  if (typeof lookUp.get === 'function' && !('clear' in lookUp)) {
    for (const name of names) lines += linesOf(name, lookUp.get(name));
  } else {
    eachHeader(headers, 'headers', (name, value) => {
      if (names.includes(name)) lines += linesOf(name, value);
    });
  }
  return lines;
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
