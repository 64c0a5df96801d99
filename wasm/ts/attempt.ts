import { choice, fields, flag, misuse } from './arguments.js';
import { outbox } from './engine/mailbox.js';

/** What is known about a request before it is sent. */
export interface RequestFacts {
  /** @default 'POST' */
  method?: string | undefined;
  path?: string | undefined;
  /** Every send carries the same key. **Assumed true** if the policy has keys. */
  keyed?: boolean | undefined;
  /** Running it twice is harmless. Assumed for the methods that HTTP calls idempotent. */
  repeatable?: boolean | undefined;
  /** The caller can look the operation up. @default false */
  canCheck?: boolean | undefined;
  /**
   * An earlier send may have taken effect. Left out, it is false for attempt 1; later, the action
   * follows the provider's table but the outcome is never `not_applied`.
   */
  uncertain?: boolean | undefined;
  /** Sends in all, in place of the policy's figure. */
  maxAttempts?: number | undefined;
  /** The longest wait to accept; a longer one is a `stop`. @default the policy's, or none */
  maxWaitMs?: number | undefined;
  /** The time, in epoch milliseconds. @default Date.now() */
  nowMs?: number | undefined;
  /** In [0, 1). 0 gives the delay without jitter. @default Math.random() */
  random?: number | undefined;
}

/** The attempt that just ended: from `begin`, from `decision.next`, or written by hand. */
export interface Attempt extends RequestFacts {
  /** The first is 1. */
  number: number;
  /** Time since the first send. If unknown, a lost response is never inside a short window. */
  elapsedMs?: number | undefined;
  /** When the first send started, in epoch milliseconds. */
  startedAtMs?: number | undefined;
  /** When this send started, counted from the first. */
  sentAfterMs?: number | undefined;
  /** When the earliest send that may have taken effect started, counted from the first. */
  uncertainAfterMs?: number | undefined;
  /** The provider said that an earlier send was still running. */
  running?: boolean | undefined;
  /** An earlier send failed in a way that the provider does not replay. */
  unreplayed?: boolean | undefined;
  /** An earlier send got a 2xx. */
  applied?: boolean | undefined;
  lastDelayMs?: number | undefined;
}

const FACTS = [
  'method',
  'path',
  'keyed',
  'repeatable',
  'canCheck',
  'uncertain',
  'maxAttempts',
  'maxWaitMs',
  'nowMs',
  'random',
];
const PROGRESS = [
  'number',
  'elapsedMs',
  'startedAtMs',
  'sentAfterMs',
  'uncertainAfterMs',
  'running',
  'unreplayed',
  'applied',
  'lastDelayMs',
];
export const FACT_FIELDS: ReadonlySet<string> = new Set(FACTS);
const ATTEMPT_FIELDS: ReadonlySet<string> = new Set([...PROGRESS, ...FACTS]);

export function toAttempt(attempt: number | Attempt): Attempt {
  if (typeof attempt === 'number') return { number: attempt };
  if (typeof attempt !== 'object') throw misuse('attempt', 'must be a number or an object');
  fields(attempt, ATTEMPT_FIELDS, 'attempt');
  return attempt;
}

const CERTAIN = 1;
const UNCERTAIN = 2;
const RUNNING = 4;
const UNREPLAYED = 8;
const APPLIED = 16;

export function doubtBits(attempt: Attempt): number {
  return (
    ((choice(attempt.uncertain, 'attempt.uncertain') + 1) % 3) |
    (flag(attempt.running, 'attempt.running') ? RUNNING : 0) |
    (flag(attempt.unreplayed, 'attempt.unreplayed') ? UNREPLAYED : 0) |
    (flag(attempt.applied, 'attempt.applied') ? APPLIED : 0)
  );
}

/** The attempt after `last`, from the decision that has just been posted. */
export function nextAttempt(last: Attempt): Attempt {
  const out = outbox();
  const next: Attempt = { number: out[9] as number };
  const doubt = out[10] as number;
  if (last.method !== undefined) next.method = last.method;
  if (last.path !== undefined) next.path = last.path;
  if (last.keyed !== undefined) next.keyed = last.keyed;
  if (last.repeatable !== undefined) next.repeatable = last.repeatable;
  if (last.canCheck !== undefined) next.canCheck = last.canCheck;
  if (last.maxAttempts !== undefined) next.maxAttempts = last.maxAttempts;
  if (last.maxWaitMs !== undefined)
    next.maxWaitMs = Math.min(last.maxWaitMs, Number.MAX_SAFE_INTEGER);
  if (doubt & (CERTAIN | UNCERTAIN)) next.uncertain = (doubt & UNCERTAIN) !== 0;
  if (doubt & RUNNING) next.running = true;
  if (doubt & UNREPLAYED) next.unreplayed = true;
  if (doubt & APPLIED) next.applied = true;
  if (out[11]) next.uncertainAfterMs = out[11];
  if (!Number.isNaN(out[12])) next.elapsedMs = out[12];
  if (!Number.isNaN(out[13])) next.startedAtMs = out[13];
  if (out[14]) next.sentAfterMs = out[14];
  if (out[15]) next.lastDelayMs = out[15];
  return next;
}
