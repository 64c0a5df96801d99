// A handle on the core's state machine for one call.
import { amount, choice, flag, limit, misuse, optionalWhole, text } from '../arguments.js';
import { concat, decoder, type Payload } from '../bytes.js';
import { type Ruling, readRuling } from '../decision.js';
import { checked, core } from '../engine/core.js';
import { documentText, isWritten } from '../engine/document.js';
import { open, outbox, postedText, put } from '../engine/mailbox.js';
import type { Rules } from '../engine/rules.js';

import type { Governor } from '../generated/core.js';
import { putHeaders } from '../headers.js';
import { examinedPart } from '../response.js';
import type { Clock } from '../waiting.js';
import type { Prepared } from './request.js';
import type { CallOptions, OperationState, OutgoingRequest, SendOptions } from './types.js';

export const Step = { finish: 0, send: 1, sleep: 2, lookUp: 3, save: 4, sign: 5 } as const;

/** What the calls of one client share. */
export interface Shared {
  rules: Rules;
  governor: Governor;
  options: CallOptions;
  /** Names a request's resource, if there is pacing. */
  resource: ((request: OutgoingRequest, url: URL) => string) | undefined;
}

const KEY_BYTES = 16;
const entropy = new Uint8Array(KEY_BYTES * 256);
let entropyUsed = entropy.length;

/** Drawn in bulk, and only during a call: Workers forbid randomness at module scope. */
function keyEntropy(): Uint8Array {
  if (entropyUsed === entropy.length) {
    crypto.getRandomValues(entropy);
    entropyUsed = 0;
  }
  entropyUsed += KEY_BYTES;
  return entropy.subarray(entropyUsed - KEY_BYTES, entropyUsed);
}

const freeSlots: number[] = [];
let slotCount = 0;

const SNAPSHOT_FIGURES = 9;

/** A state that is yet to be sealed. That hashes the body, which most callers never need. */
export interface Snapshot {
  figures: number[];
  policy: string;
  key: string | undefined;
  request: OutgoingRequest;
}

export function seal({ figures, policy, key, request }: Snapshot): OperationState {
  open();
  for (const field of [request.body, request.method, request.url, policy, key]) put(field);
  outbox().set(figures);
  return JSON.parse(core.snapshot_seal());
}

export class Operation {
  readonly key: string | undefined;
  /** The caller's request, with the key added. */
  readonly request: OutgoingRequest;
  readonly keyHeader: string | null;
  readonly followsRedirects: boolean;
  /** The time limit or delay of the current step; NaN if it has none. */
  ms = 0;
  /** The number of the current send. */
  number = 0;
  /** The clocks at the last report. */
  wall: number;
  #steady: number;
  #slot: number;
  #shared: Shared;
  #clock: Clock | undefined;
  #words = -1;
  #ruling: Ruling | undefined;

  constructor(shared: Shared, { request, url }: Prepared, options: CallOptions, call: SendOptions) {
    const { repeatable, check, clock } = options;
    this.#shared = shared;
    this.#clock = clock;
    const repeats = choice(
      typeof repeatable === 'function' ? repeatable(request) : repeatable,
      'repeatable',
    );
    const resource = shared.resource && text(shared.resource(request, url), 'pacing.resource()');
    if (call.resume === null)
      throw misuse('resume', 'is null; leave it out to start a new operation');
    const state = call.resume === undefined ? undefined : documentText(call.resume, 'resume');
    this.wall = amount(clock ? (clock.now() ?? null) : Date.now(), 'clock.now()');
    this.#steady = clock ? 0 : performance.now();
    const policy = shared.rules.slot();
    const [, , keyHeader, readsBody, readsPath] = shared.rules.facts();

    open();
    put(readsBody || state !== undefined ? request.body : undefined);
    put(request.method);
    put(readsPath ? url.pathname : undefined);
    put(text(call.key, 'key'));
    put(keyHeader === null ? undefined : request.headers[keyHeader]);
    put(resource);
    put(keyEntropy());
    put(state);
    put(state === undefined ? undefined : request.url);
    const slot = freeSlots.pop() ?? slotCount++;
    try {
      const started = core.operation_start(
        slot,
        policy,
        repeats,
        flag(call.uncertain, 'uncertain'),
        check === undefined ? 2 : Number(check !== false),
        call.save !== undefined,
        options.sign !== undefined,
        optionalWhole(options.maxAttempts, 'maxAttempts'),
        limit(options.timeoutMs, 'timeoutMs'),
        limit(options.maxWaitMs, 'maxWaitMs'),
        limit(options.deadlineMs, 'deadlineMs'),
        this.wall,
        this.#steady,
      );
      checked(started, state !== undefined && isWritten(call.resume));
    } catch (error) {
      freeSlots.push(slot);
      throw error;
    }
    this.key = postedText() || undefined;
    this.#slot = slot;
    this.keyHeader = keyHeader;
    const out = outbox();
    const header = out[0];
    const hasBody = out[1];
    this.followsRedirects = out[2] === 1;
    if (header)
      request.headers[keyHeader as string] =
        header === 1 ? (this.key as string) : core.operation_header(slot);
    this.request = hasBody ? { ...request, body: this.#keyedBody(request.body) } : request;
  }

  /** Text stays text, so that fetch gives it the same default Content-Type. */
  #keyedBody(original: Payload | undefined): Payload {
    const body = core.operation_body(this.#slot);
    return typeof original === 'string' ? decoder.decode(body) : body;
  }

  #tick(): void {
    this.wall = this.#clock ? this.#clock.now() : Date.now();
    if (!this.#clock) this.#steady = performance.now();
  }

  /** If `prompt`, the last reading of the clocks will do: the call has just begun, or is done. */
  poll(prompt: boolean): number {
    if (!prompt) this.#tick();
    const step = core.operation_poll(
      this.#slot,
      this.#shared.governor,
      this.wall,
      this.#steady,
      Math.random(),
    );
    const out = outbox();
    this.ms = out[0] as number;
    this.number = out[1] as number;
    return checked(step);
  }

  /** Reports a response, or a failure by its code. */
  respond(
    status: number,
    headers: Headers | undefined,
    body: Uint8Array[],
    cutOff: boolean,
  ): Ruling {
    this.#tick();
    const needs = this.#shared.rules.needs(status);
    open();
    put(needs.body ? examinedPart(concat(body)) : undefined);
    putHeaders(headers, needs.headers);
    const words = core.operation_response(
      this.#slot,
      this.#shared.governor,
      status,
      cutOff,
      this.wall,
      this.#steady,
      Math.random(),
    );
    this.#words = -1;
    return this.#read(words);
  }

  /** `found` is undefined if the look-up was inconclusive. */
  lookedUp(found: boolean | undefined): void {
    this.#tick();
    core.operation_look_up(this.#slot, choice(found, 'found'), this.wall, this.#steady);
  }

  /** Reports the step that failed, or `Step.finish` for an abort. */
  interrupt(step: number): void {
    this.#tick();
    core.operation_interrupt(this.#slot, step, this.wall, this.#steady);
  }

  /** One that has not changed is not read again, since its body has left the inbox. */
  ruling(): Ruling {
    return this.#read(core.operation_decision(this.#slot));
  }

  #read(words: number): Ruling {
    if (checked(words) !== this.#words)
      this.#ruling = readRuling(words, this.#shared.rules.wordings, undefined, this.#slot);
    this.#words = words;
    return this.#ruling as Ruling;
  }

  /** `request` is the caller's own, with no key written into its body. */
  snapshot(request: OutgoingRequest): Snapshot {
    checked(core.operation_snapshot(this.#slot));
    const out = outbox();
    const figures = [];
    for (let index = 0; index < SNAPSHOT_FIGURES; index++) figures.push(out[index] as number);
    return { figures, policy: this.#shared.rules.facts()[0], key: this.key, request };
  }

  free(): void {
    core.operation_free(this.#slot);
    freeSlots.push(this.#slot);
  }
}
