// The other side of `wasm/src/mailbox.rs`. Nothing may be awaited between `open` and the call.
import { host } from '#host';
import { decoder, encoder, type Payload } from '../bytes.js';
import { core, start } from './core.js';

const OUTBOX_LENGTH = 16;
/** Below this, a loop is quicker than a call to the encoder. */
const SHORT_TEXT = 16;
/** Room for the lengths of fields that are left out. */
const SLACK = 64;

/** Only the runtime's own is faster; a bundler's stand-in is not. */
const NodeBuffer = (host.builtin('node:buffer') as { Buffer: typeof Buffer } | undefined)?.Buffer;

let capacity = 4096;
let inbox = new Uint8Array(0);
let firstField = inbox;
let lengths = new DataView(inbox.buffer);
let numbers = new Float64Array(0);
let cursor = 0;
/** All of the memory as a Buffer, where there are any: they convert text in a third of the time. */
let buffer: Buffer | undefined;
let inboxAt = 0;

/** Views are detached, and so empty, whenever the wasm's memory grows. */
function attach(): void {
  const memory = start();
  inboxAt = core.inbox(capacity) >>> 0;
  numbers = new Float64Array(memory.buffer, core.outbox() >>> 0, OUTBOX_LENGTH);
  inbox = new Uint8Array(memory.buffer, inboxAt, capacity);
  firstField = inbox.subarray(4);
  lengths = new DataView(memory.buffer, inboxAt, capacity);
  buffer = NodeBuffer?.from(memory.buffer);
}

function reserve(length: number): void {
  if (cursor + length + SLACK <= capacity) return;
  capacity = Math.ceil((cursor + length + SLACK) * 1.25);
  attach();
}

function close(length: number): void {
  lengths.setInt32(cursor, length, true);
  cursor += 4 + Math.max(length, 0);
}

/** Copies the low byte of each character, and returns whether they were all ASCII. */
function copyUnits(text: string): boolean {
  const target = inbox;
  const start = cursor + 4;
  let bits = 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    target[start + index] = unit;
    bits |= unit;
  }
  return bits < 0x80;
}

function encode(text: string): number {
  if (text.length < SHORT_TEXT && copyUnits(text)) return text.length;
  const written = buffer
    ? buffer.write(text, inboxAt + cursor + 4, capacity - cursor - 4)
    : encoder.encodeInto(text, cursor === 0 ? firstField : inbox.subarray(cursor + 4)).written;
  // With room to spare, all of it was written.
  if (cursor + written + SLACK / 2 <= capacity) return written;
  reserve(text.length * 3);
  return encode(text);
}

/** Starts a new set of fields. */
export function open(): void {
  if (inbox.length === 0) attach();
  cursor = 0;
}

/** Adds a field, and returns its length in bytes. */
export function put(field: Payload | undefined): number {
  if (field === undefined) {
    close(-1);
    return 0;
  }
  reserve(field.length);
  let length = field.length;
  if (typeof field === 'string') length = encode(field);
  else inbox.set(field, cursor + 4);
  close(length);
  return length;
}

/** Adds a field from a string that has one byte in each character. */
export function putBinary(field: string): void {
  reserve(field.length);
  copyUnits(field);
  close(field.length);
}

export function outbox(): Float64Array {
  if (numbers.length === 0) attach();
  return numbers;
}

function readText(address: number, length: number): string {
  if (length === 0) return '';
  if (buffer) return buffer.toString('utf8', address, address + length);
  return decoder.decode(new Uint8Array(numbers.buffer, address, length));
}

/** Part of the first field, as text. */
export function firstFieldText(from: number, to: number): string {
  outbox();
  return readText(inboxAt + 4 + from, to - from);
}

export function postedText(): string {
  const out = outbox();
  return readText(out[14] as number, out[15] as number);
}

/** The bytes whose address and length are at `index` in the outbox, valid until the next call. */
export function posted(index: number): Uint8Array {
  const out = outbox();
  return new Uint8Array(out.buffer, out[index], out[index + 1]);
}
