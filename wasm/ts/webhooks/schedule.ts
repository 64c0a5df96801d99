import { amount, fields, misuse, whole } from '../arguments.js';
import { core } from '../engine/core.js';
import { documentText, isWritten } from '../engine/document.js';
import { open } from '../engine/mailbox.js';
import { Resident, Shelf } from '../engine/resident.js';
import type { Rules } from '../engine/rules.js';
import { fromCore } from '../errors.js';
import { putHeaders } from '../headers.js';
import type { Condition, WaitFormat } from '../policy-document.js';
import { type ResponseLike, statusCode } from '../response.js';

export interface ScheduleDocument {
  version?: 1;
  extends?: 'standard-webhooks' | 'svix';
  /** The wait before each attempt after the first. */
  waitsMs?: readonly number[];
  /** The most that jitter adds, as a fraction of the wait. @default 0.1 */
  spread?: number;
  /** A 2xx counts only within this time. @default 15000 */
  timeoutMs?: number;
  /** When an endpoint's Retry-After is honoured. @default never */
  retryAfter?: {
    status?: readonly (number | string)[];
    format?: WaitFormat;
    maxMs?: number;
  } | null;
  /** Replies that end the delivery at once. */
  stopOn?: readonly Pick<Condition, 'status' | 'headers'>[];
}

export type DeliveryDecision = {
  rule: 'delivered' | 'failed' | 'busy' | 'exhausted' | 'declined' | 'not-due' | 'refused';
  reason: string;
} & ({ action: 'done' | 'stop' } | { action: 'retry' | 'wait'; delayMs: number });

/** When a coming attempt can arrive, if those before it fail at once and ask for no longer wait. */
export interface Arrival {
  attempt: number;
  earliestMs: number;
  latestMs: number;
}

export interface DeliveryAttempt {
  /** The first is 1. A repost continues the count. */
  number: number;
  /** How long the answer took. */
  durationMs?: number | undefined;
  nowMs?: number | undefined;
  random?: number | undefined;
}

/** A sender's timetable for one webhook. */
export interface Schedule {
  /** Every attempt, without jitter. */
  schedule(): { attempt: number; waitMs: number; afterMs: number }[];
  decide(response: ResponseLike, attempt: number | DeliveryAttempt): DeliveryDecision;
  /** For a receiver: this attempt failed at this time, so when do the next and the last come? */
  forecast(failed: { attempt: number; failedAtMs: number }): {
    next: Arrival | undefined;
    last: Arrival | undefined;
    remaining: Arrival[];
  };
}

export type Timetable = Resident<[timeoutMs: number, headers: string[]]>;
export type PostedDecision = [
  DeliveryDecision['action'],
  DeliveryDecision['rule'],
  string,
  number | null,
];
type Triples = [number, number, number][];

const ATTEMPT_FIELDS = new Set(['number', 'durationMs', 'nowMs', 'random']);
const shelf = new Shelf(256);
const timetables = new WeakMap<object, Timetable>();

export function readDecision([action, rule, reason, delayMs]: PostedDecision): DeliveryDecision {
  return { action, ...(delayMs !== null && { delayMs }), rule, reason } as DeliveryDecision;
}

function expose(timetable: Timetable): Schedule {
  function ask<T>(question: (slot: number) => string): T {
    try {
      return JSON.parse(question(timetable.slot()));
    } catch (thrown) {
      throw fromCore(thrown);
    }
  }
  const schedule: Schedule = {
    schedule: () =>
      ask<Triples>(core.schedule_slots).map(([attempt, waitMs, afterMs]) => ({
        attempt,
        waitMs,
        afterMs,
      })),
    decide(response, given) {
      const status = statusCode(response);
      const attempt = typeof given === 'number' ? { number: given } : given;
      fields(attempt, ATTEMPT_FIELDS, 'attempt');
      const number = whole(attempt.number, 'attempt.number');
      const took = Math.ceil(amount(attempt.durationMs, 'attempt.durationMs'));
      const now = amount(attempt.nowMs ?? Date.now(), 'attempt.nowMs');
      const random = amount(attempt.random ?? Math.random(), 'attempt.random');
      const decide = (slot: number): string => {
        open();
        putHeaders((response as { headers?: unknown }).headers, timetable.facts()[1]);
        return core.schedule_decide(slot, status, number, took, now, random);
      };
      return readDecision(ask(decide));
    },
    forecast(failed) {
      const number = whole(failed?.attempt, 'attempt');
      const at = amount(failed.failedAtMs ?? null, 'failedAtMs');
      const arrivals = ask<Triples>((slot) => core.schedule_forecast(slot, number, at));
      const remaining = arrivals.map(([attempt, earliestMs, latestMs]) => ({
        attempt,
        earliestMs,
        latestMs,
      }));
      return { next: remaining[0], last: remaining.at(-1), remaining };
    },
  };
  timetables.set(schedule, timetable);
  return Object.freeze(schedule);
}

/** @throws DocumentError whose `problems` lists every mistake. */
export function defineSchedule(document: ScheduleDocument | string): Schedule {
  const text = documentText(document, 'schedule');
  const timetable: Timetable = new Resident(
    shelf,
    (slot) => core.schedule_load(slot, text),
    isWritten(document),
  );
  timetable.slot();
  return expose(timetable);
}

export function builtinSchedule(name: string): Schedule {
  return expose(
    new Resident(shelf, (slot) => core.schedule_load(slot, JSON.stringify({ extends: name }))),
  );
}

export function scheduleOf(rules: Rules): Schedule {
  return expose(new Resident(shelf, (slot) => core.schedule_load(slot, '', rules.slot())));
}

export function timetableOf(schedule: Schedule): Timetable {
  const timetable = timetables.get(schedule);
  if (timetable) return timetable;
  throw misuse('schedule', 'must be a schedule, such as weav.webhooks or one from defineSchedule');
}
