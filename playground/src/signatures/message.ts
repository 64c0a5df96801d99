// The secret and the message live only here, in memory. No link or storage reads this file.
import { signal } from '@preact/signals';
import type { Message } from 'retrywise';
import { type Header, readHeader } from '../decide/paste.ts';

export interface Draft {
  mode: 'sign' | 'verify';
  secret: string;
  id: string;
  method: string;
  url: string;
  body: string;
  /** A text box turns every line break into LF, which would change the signed bytes. */
  lineBreak: '\n' | '\r\n';
  headers: string;
  time: string;
}

export function timeNow(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}

function randomSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(24))))}`;
}

export const draft = signal<Draft>({
  mode: 'sign',
  secret: randomSecret(),
  id: 'evt_1',
  method: 'POST',
  url: 'https://shop.example/hooks',
  body: '{"type":"payment.completed","amount":5000}',
  lineBreak: '\n',
  headers: '',
  time: timeNow(),
});

function readTime(text: string): number {
  const ms = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text);
  if (ms >= 0 && ms <= 8.64e15) return ms;
  throw new Error('Give the time as Unix seconds, or in the form 2030-01-31T09:00:00Z.');
}

export function toMessage({
  id,
  method,
  url,
  body,
  lineBreak,
  time,
}: Draft): Message & { body: string } {
  return { id, method, url, body: body.replace(/\r?\n/g, lineBreak), nowMs: readTime(time.trim()) };
}

/** Takes the `<` and `>` of `curl -v` in its stride, and skips lines that are not headers. */
export function readHeaders(text: string): Header[] {
  return text
    .split('\n')
    .map((line) => readHeader(line.replace(/^\s*[<>] /, '')))
    .filter((header) => header !== undefined);
}
