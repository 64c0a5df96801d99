import { host } from '#host';
import { checkSignal } from '../abort.js';
import { amount, callback, fields, flag, misuse, text } from '../arguments.js';
import { concat } from '../bytes.js';
import { core, limits } from '../engine/core.js';
import { documentText } from '../engine/document.js';
import { open } from '../engine/mailbox.js';
import { fromCore } from '../errors.js';
import { type HeadersLike, outgoingHeaders, putHeaders } from '../headers.js';
import { failureOf, parseUrl } from '../network.js';
import { type Failure, failureCode } from '../response.js';
import type { Signer } from '../signing/signer.js';
import { Guard } from '../waiting.js';
import {
  type DeliveryDecision,
  type PostedDecision,
  readDecision,
  type Schedule,
  timetableOf,
} from './schedule.js';
import {
  fetchTransport,
  type Post,
  type Resolver,
  socketTransport,
  type Transport,
} from './transport.js';

export interface SenderOptions {
  schedule: Schedule;
  signer: Signer;
  /** Which addresses may be dialled. `loopback` is public ones and this machine. @default 'public' */
  targets?: 'public' | 'loopback' | 'any' | undefined;
  /** In place of the system's resolver. */
  resolve?: Resolver | undefined;
  /** Sends through this, such as an egress proxy. Only the URL is then judged, not its addresses. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Gives the time for signatures and the schedule. The timeout runs on a real timer. */
  clock?: { now(): number } | undefined;
}

/** Where one event's delivery stands: versioned JSON with no URL, body or secret in it. */
export interface DeliveryState {
  readonly version: number;
  readonly id: string;
  readonly attempts: number;
  readonly status: 'pending' | 'delivered' | 'failed';
  /** When the next attempt is due, in epoch milliseconds; 0 if none is. */
  readonly nextAtMs: number;
}

export interface Webhook {
  url: string | URL;
  /** The event's id, the same for every attempt. */
  id: string;
  /** The event, already serialised. */
  body: string | Uint8Array;
  headers?: HeadersLike | undefined;
  /** From the last attempt; left out for the first. */
  state?: DeliveryState | string | undefined;
  /** Send now, even if the delivery is over or not yet due. The count continues. */
  repost?: boolean | undefined;
  /** An abort ends the attempt as a failure. */
  signal?: AbortSignal | undefined;
}

export interface DeliveryRecord {
  attempt: number;
  sentAtMs: number;
  durationMs: number;
  status?: number;
  error?: Failure;
  /** The first 2 KB of the reply. */
  reply?: string;
}

export interface DeliveryResult {
  decision: DeliveryDecision;
  state: DeliveryState;
  /** Absent if nothing was sent: it was not due, was already over, or the endpoint was refused. */
  record?: DeliveryRecord;
}

export interface Sender {
  /** Makes one attempt, freshly signed. Rejects only on misuse, before any send. */
  deliver(webhook: Webhook): Promise<DeliveryResult>;
}

const SENDER_FIELDS = new Set(['schedule', 'signer', 'targets', 'resolve', 'fetch', 'clock']);
const WEBHOOK_FIELDS = new Set(['url', 'id', 'body', 'headers', 'state', 'repost', 'signal']);
const TARGETS = ['public', 'loopback', 'any'];
const REFUSED = Symbol('refused');

function readResult(ask: () => string | undefined): DeliveryResult | undefined {
  try {
    const posted = ask();
    if (posted === undefined) return undefined;
    const [decision, state] = JSON.parse(posted) as [PostedDecision, DeliveryState];
    return { decision: readDecision(decision), state };
  } catch (thrown) {
    throw fromCore(thrown);
  }
}

function chooseTransport({ fetch, resolve }: SenderOptions): Transport {
  const sockets = fetch ? undefined : socketTransport(resolve);
  if (resolve && !sockets)
    throw misuse('resolve', "needs Node's sockets, and cannot be used with fetch");
  if (!sockets && !fetch && host.outdated)
    throw new Error("judging an endpoint's address needs Node 20.16 or later");
  return sockets ?? fetchTransport(fetch);
}

/** Sends webhooks on a schedule. It holds no queue: store each `state`, and call again when due. */
export function createSender(options: SenderOptions): Sender {
  fields(options, SENDER_FIELDS, 'options');
  const { signer, clock = Date } = options;
  const timetable = timetableOf(options.schedule);
  if (typeof signer?.stamp !== 'function') throw misuse('signer', 'must come from createSigner');
  const targets = TARGETS.indexOf(options.targets ?? 'public');
  if (targets < 0) throw misuse('targets', "must be 'public', 'loopback' or 'any'");
  callback(options.resolve, 'resolve');
  callback(options.fetch, 'fetch');
  callback(clock?.now ?? null, 'clock.now');
  const transport = chooseTransport(options);

  async function deliver(webhook: Webhook): Promise<DeliveryResult> {
    fields(webhook, WEBHOOK_FIELDS, 'webhook');
    const [timeoutMs, headerNames] = timetable.facts();
    const id = text(webhook.id, 'id') ?? '';
    const stored = webhook.state === undefined ? undefined : documentText(webhook.state, 'state');
    const sentAtMs = amount(clock.now(), 'clock.now()');
    const held = readResult(() => core.delivery_hold(id, stored, sentAtMs));
    if (held && !flag(webhook.repost, 'repost')) return held;

    const url = parseUrl(webhook.url);
    const body = signer.stamp({ body: webhook.body, nowMs: sentAtMs });
    const headers = {
      'content-type': 'application/json',
      ...outgoingHeaders(webhook.headers, 'headers'),
      ...signer.sign({ id, method: 'POST', url: url.href, body, nowMs: sentAtMs }),
    };
    const signal = checkSignal(webhook.signal);
    signal?.throwIfAborted();
    function judge(host: string): void {
      if (core.target_refused(targets, url.protocol.slice(0, -1), host)) throw REFUSED;
    }

    const answer: Post['answer'] = { chunks: [] };
    const guard = new Guard(timeoutMs, signal);
    const began = performance.now();
    let failure: Failure = 'connection';
    let refused = false;
    try {
      judge(url.hostname);
      await guard.race(
        transport({
          url,
          headers,
          body,
          signal: guard.signal,
          judge,
          answer,
          maxReplyBytes: limits.recorded,
        }),
      );
    } catch (error) {
      refused = error === REFUSED;
      failure = failureOf(error, guard.ended === 'timeout');
    } finally {
      guard.close();
    }

    const durationMs = Math.round((answer.answeredAt ?? performance.now()) - began);
    const status = (answer.status ?? 0) >= 100 ? answer.status : undefined;
    const now = clock.now();
    const result = readResult(() => {
      const slot = timetable.slot();
      open();
      putHeaders(answer.headers, headerNames);
      const code = refused ? undefined : (status ?? failureCode(failure));
      return core.delivery_record(slot, id, stored, code, durationMs, now, Math.random());
    }) as DeliveryResult;
    if (refused) return result;
    // Decoding as a stream drops a character that the cut has split.
    const reply = new TextDecoder().decode(concat(answer.chunks).subarray(0, limits.recorded), {
      stream: true,
    });
    const ending = status === undefined ? { error: failure } : { status, reply };
    return {
      ...result,
      record: { attempt: result.state.attempts, sentAtMs, durationMs, ...ending },
    };
  }

  return { deliver };
}
