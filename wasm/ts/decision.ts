// Builds a decision from what `wasm/src/decision.rs` posted.
import type { Attempt } from './attempt.js';

import { core } from './engine/core.js';
import { firstFieldText, outbox } from './engine/mailbox.js';

/** Whether the request took effect. `applied` is not to say that a payment was paid. */
export type Outcome = 'applied' | 'not_applied' | 'unknown';

interface Common {
  outcome: Outcome;
  /** The corrected request needs a new key. True only when the outcome is `not_applied`. */
  newKey: boolean;
  /** The id of the rule that matched, or the cause if none did. */
  rule: string;
  /** What happened and what to do, for a person. */
  reason: string;
}

/** What the provider said about a request that it refused. */
interface Details {
  code?: string | number;
  detail?: string;
  /** The errors for each field, in the provider's own shape. */
  errors?: Record<string, unknown> | unknown[];
  /** How far the server's clock is ahead of ours, where skew can cause the failure. */
  clockOffsetMs?: number;
}

interface Windowed {
  /** Where safety rests on a window, how long from now the resend may start. Then decide again. */
  validForMs?: number;
}

export type StopCause =
  | 'not-retryable'
  | 'unrecognised'
  | 'rejected-in-doubt'
  | 'still-running'
  | 'attempts-exhausted'
  | 'wait-too-long'
  | 'deadline'
  | 'aborted'
  | 'save-failed'
  | 'sign-failed'
  | 'check-inconclusive'
  | 'budget-exhausted'
  | 'circuit-open'
  | 'already-finished';

/** What to do about a response. */
export type Ruling = Common &
  (
    | { action: 'done'; replayed: boolean }
    | ({ action: 'retry'; delayMs: number } & Windowed)
    | ({ action: 'wait'; delayMs: number } & Windowed)
    | ({ action: 'fix' } & Details)
    | ({ action: 'check'; checkAfterMs: number } & Windowed)
    | ({ action: 'stop'; cause: StopCause; retryAfterMs?: number } & Details)
  );

/** A ruling, and the attempt to pass with the next response. */
export type Decision = Ruling & { next: Attempt };

type Wording = Common & { action: Ruling['action']; replayed: boolean; cause: StopCause };
/** A policy's wordings so far, by the number that stands for each. */
export type Wordings = Map<number, Wording>;

function fetchWording(operation: number | undefined): Wording {
  const [action, outcome, newKey, replayed, rule, cause, reason] = JSON.parse(
    core.wording(operation),
  );
  return { action, outcome, newKey, replayed, rule, cause, reason };
}

/** `ascii` is the body, if its offsets in bytes are also offsets in it. */
function excerpt(from: number, to: number, ascii: string | undefined): unknown {
  const json = ascii === undefined ? firstFieldText(from, to) : ascii.slice(from, to);
  if (json[0] === '"') return json.includes('\\') ? JSON.parse(json) : json.slice(1, -1);
  return json[0] === '{' || json[0] === '[' ? JSON.parse(json) : Number(json);
}

function addDetails(details: Details, out: Float64Array, ascii: string | undefined): void {
  if (out[4]) details.code = excerpt(out[3] as number, out[4], ascii) as string | number;
  if (out[6]) details.detail = excerpt(out[5] as number, out[6], ascii) as string;
  if (out[8]) details.errors = excerpt(out[7] as number, out[8], ascii) as unknown[];
  if (!Number.isNaN(out[2])) details.clockOffsetMs = out[2] as number;
}

/** Unless `ascii` is given, the body must still be the inbox's first field. */
export function readRuling(
  words: number,
  wordings: Wordings,
  ascii: string | undefined,
  operation?: number,
): Ruling {
  // A reason that states the clock's offset differs each time.
  const reusable = Number.isNaN(outbox()[2]);
  let wording = reusable ? wordings.get(words) : undefined;
  if (wording === undefined) {
    wording = fetchWording(operation);
    if (reusable) wordings.set(words, wording);
  }
  const { action, outcome, newKey, replayed, rule, cause, reason } = wording;
  const out = outbox();
  const delay = out[0] as number;
  switch (action) {
    case 'done':
      return { action, replayed, outcome, newKey, rule, reason };
    case 'fix': {
      const ruling: Ruling = { action, outcome, newKey, rule, reason };
      addDetails(ruling, out, ascii);
      return ruling;
    }
    case 'stop': {
      const ruling: Ruling = { action, cause, outcome, newKey, rule, reason };
      if (!Number.isNaN(delay)) ruling.retryAfterMs = delay;
      addDetails(ruling, out, ascii);
      return ruling;
    }
    default: {
      const ruling: Ruling & Windowed =
        action === 'check'
          ? { action, checkAfterMs: delay, outcome, newKey, rule, reason }
          : { action, delayMs: delay, outcome, newKey, rule, reason };
      if (!Number.isNaN(out[1])) ruling.validForMs = out[1] as number;
      return ruling;
    }
  }
}
