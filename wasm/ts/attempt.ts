import { fields, misuse } from './arguments.js';

/** What is known about a request before it is sent. */
export interface RequestFacts {
  /** @default 'POST' */
  method?: string | undefined;
  path?: string | undefined;
  /** Every send carries the same key. **Assumed true** if the policy has keys. */
  keyed?: boolean | undefined;
  /** Running it twice is harmless. Assumed where the policy says so, or HTTP does of the method. */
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
  /** The time limit for one send. @default the policy's */
  timeoutMs?: number | undefined;
  /** How long a send that was given up on may still land. @default the policy's */
  settleMs?: number | undefined;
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
  /** Which send in doubt is the last to settle; 0 for one before the first that is known. */
  unsettledSend?: number | undefined;
  /** When that send can no longer land, counted from the first. */
  settlesAfterMs?: number | undefined;
  /** The provider said that an earlier send was still running. */
  running?: boolean | undefined;
  /** An earlier send failed in a way that the provider does not replay. */
  unreplayed?: boolean | undefined;
  /** An earlier send got a reply that means success. */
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
  'timeoutMs',
  'settleMs',
  'nowMs',
  'random',
];
const PROGRESS = [
  'number',
  'elapsedMs',
  'startedAtMs',
  'sentAfterMs',
  'uncertainAfterMs',
  'unsettledSend',
  'settlesAfterMs',
  'running',
  'unreplayed',
  'applied',
  'lastDelayMs',
];
export const FACT_FIELDS: ReadonlySet<string> = new Set(FACTS);
const ATTEMPT_FIELDS: ReadonlySet<string> = new Set([...PROGRESS, ...FACTS]);

export function checkAttempt(attempt: Attempt): void {
  if (typeof attempt !== 'object') throw misuse('attempt', 'must be a number or an object');
  fields(attempt, ATTEMPT_FIELDS, 'attempt');
}
