// Reads a response as people copy it: from `curl -i` or `curl -v`, or as a bare status and body.
import type { Failure } from 'retrywise';
import { capture } from '../result.ts';
import { cleanOutput, endOfJson, type Output } from './terminal.ts';

export type Header = [name: string, value: string];
export type PastedResponse =
  { status: number; headers: Header[]; body: string } | { error: Failure };

export interface Paste {
  response: PastedResponse;
  /** The request line, which only `curl -v` prints. */
  request?: { method: string; path: string } | undefined;
  /** What was passed over, where that could surprise. */
  notes: string[];
}

interface Head {
  status: number;
  headers: Header[];
  /** A proxy's answer to CONNECT, which says nothing about the request. */
  isTunnel: boolean;
}

interface Exchange {
  heads: Head[];
  body: string[];
  request?: Paste['request'];
}

const STATUS_LINE = /^\s*HTTP\/\d(?:\.\d)?\s+([1-9]\d\d)(?!\d)(.*)$/i;
const BARE_STATUS = /^\s*(?:(?:HTTP|status(?: code)?):?\s*)?([1-9]\d\d)(?![\w.])(.*)$/i;
const HEADER_LINE = /^\s*([\w!#$%&'*+.^`|~-]+):(.*)$/;
const VERBOSE_LINE = /^\s*(?:< HTTP\/|> [A-Z]+ \S+ HTTP\/)/;
const REQUEST_LINE = /^\s*> ([A-Z]+) (\S+) HTTP\//;
const COMMENTARY = /^\s*(?:[*>](?: |$)|[{}] \[\d+ bytes data\])/;
const CLOSING_REMARK = /\* (?:Connection #\d+ to host|Closing connection|shutting down)[^"]*$/;

const FAILURES: readonly Failure[] = ['unsent', 'timeout', 'connection'];
/** curl's exit codes for a name, a connection or a TLS handshake that failed. */
const UNSENT_CODES = [5, 6, 7, 35, 60];
const TIMEOUT_CODE = 28;
const FAIL_FLAG_STATUS = /returned error: (\d{3})/;

export function readHeader(line: string): Header | undefined {
  const [, name, value = ''] = HEADER_LINE.exec(line) ?? [];
  return name === undefined ? undefined : [name.toLowerCase(), value.trim()];
}

function headOf([, status, phrase = '']: RegExpExecArray): Head {
  return { status: Number(status), headers: [], isTunnel: /connection established/i.test(phrase) };
}

function readVerbose(lines: string[]): Exchange {
  const exchange: Exchange = { heads: [], body: [] };
  const received = new Set<string>();
  let isConnecting = false;
  for (const line of lines) {
    const [, method, path = ''] = REQUEST_LINE.exec(line) ?? [];
    if (method) isConnecting = method === 'CONNECT';
    if (method && !isConnecting) exchange.request ??= { method, path };
    if (COMMENTARY.test(line)) continue;

    const incoming = /^\s*<(?: |$)(.*)/.exec(line)?.[1];
    if (incoming === undefined) {
      // With -i as well, each header is printed twice.
      if (!received.has(line.trim())) exchange.body.push(line.replace(CLOSING_REMARK, ''));
      continue;
    }
    received.add(incoming.trim());
    const status = STATUS_LINE.exec(incoming);
    const header = readHeader(incoming);
    if (status) {
      const head = headOf(status);
      exchange.heads.push({ ...head, isTunnel: head.isTunnel || isConnecting });
      exchange.body = [];
    } else if (header) {
      exchange.heads.at(-1)?.headers.push(header);
    }
  }
  return exchange;
}

/** `curl -w '%{http_code}'` prints the status after the body. */
function readStatusLast(lines: string[]): Exchange {
  const text = lines.join('\n').trim();
  const end = endOfJson(text) ?? text.length;
  const status = BARE_STATUS.exec(text.slice(end).trim().split('\n')[0] ?? '');
  return { heads: status ? [headOf(status)] : [], body: [text.slice(0, end)] };
}

function readPlain(lines: string[]): Exchange {
  const pattern = lines.some((line) => STATUS_LINE.test(line)) ? STATUS_LINE : BARE_STATUS;
  const heads: Head[] = [];
  let at = lines.findIndex((line) => pattern.test(line));
  const jsonAt = lines.findIndex((line) => line.startsWith('{'));
  if (pattern === BARE_STATUS && jsonAt >= 0 && (at < 0 || jsonAt < at)) {
    return readStatusLast(lines.slice(jsonAt));
  }
  let status = pattern.exec(lines[at] ?? '');
  while (status) {
    const head = headOf(status);
    heads.push(head);
    const sameLineBody = /[{[].*/.exec(status[2] ?? '')?.[0];
    if (sameLineBody) return { heads, body: [sameLineBody, ...lines.slice(at + 1)] };

    for (at += 1; at < lines.length; at += 1) {
      const header = readHeader(lines[at] ?? '');
      if (!header) break;
      head.headers.push(header);
    }
    while (lines[at]?.trim() === '') at += 1;
    status = STATUS_LINE.exec(lines[at] ?? '');
    if (status && head.status >= 200 && head.status < 300) head.isTunnel = true;
  }
  return { heads, body: lines.slice(at) };
}

/** A prompt often follows the body with no line break, and would make its JSON unreadable. */
function readBody(lines: string[], notes: string[]): string {
  const body = lines.join('\n').trim();
  const end = endOfJson(body) ?? body.length;
  if (end === body.length || capture(() => JSON.parse(body.slice(0, end))).error) return body;
  notes.push('The text after the JSON was left out.');
  return body.slice(0, end);
}

function readFailure({ lines, errors }: Output, requestLeft: boolean): PastedResponse {
  const status = FAIL_FLAG_STATUS.exec(errors.at(-1)?.message ?? '')?.[1];
  if (status) return { status: Number(status), headers: [], body: '' };
  if (errors.length > 0) {
    const unsent = !requestLeft && errors.every(({ code }) => UNSENT_CODES.includes(code));
    if (unsent) return { error: 'unsent' };
    return { error: errors.at(-1)?.code === TIMEOUT_CODE ? 'timeout' : 'connection' };
  }
  const word = lines.join('').trim().toLowerCase();
  const error = FAILURES.find((failure) => failure === word);
  if (error) return { error };
  throw new Error(
    'No final status was found. Start with a line such as HTTP/2 429, or just 429. If nothing came back, paste curl’s error or write timeout, connection or unsent.',
  );
}

export function readPaste(text: string): Paste {
  const output = cleanOutput(text);
  const isVerbose = output.lines.some((line) => VERBOSE_LINE.test(line));
  const { heads, body: bodyLines, request } = (isVerbose ? readVerbose : readPlain)(output.lines);
  const notes: string[] = [];
  const body = readBody(bodyLines, notes);

  const answers = heads.filter((head) => head.status >= 200 && !head.isTunnel);
  const answer = answers.at(-1);
  const failed = output.errors.length > 0;
  // Some proxies answer CONNECT with a plain 200 OK, which must not pass for a payment's success.
  const mayBeTunnel = !isVerbose && failed && answer?.status === 200 && body === '';
  if (!answer || mayBeTunnel) {
    const requestLeft = request !== undefined || heads.some(({ status }) => status < 200);
    const skipped = mayBeTunnel ? ['The empty 200 may be a proxy’s, so it was left out.'] : [];
    return { response: readFailure(output, requestLeft), request, notes: skipped };
  }
  if (answers.length > 1) notes.push(`This is the last of ${answers.length} responses.`);
  if (failed) notes.push('curl also reported an error, so this may be incomplete.');
  return { response: { status: answer.status, headers: answer.headers, body }, request, notes };
}
