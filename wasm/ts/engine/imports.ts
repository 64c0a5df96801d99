// The functions that the wasm calls. None may throw, or run any code of the caller's.
import type { Attempt } from '../attempt.js';
import { DocumentError, VerifyError, type VerifyErrorCode } from '../errors.js';
import type { Problem, Step } from '../types/results.js';

export { misuse } from '../arguments.js';
export { readJson, readText, writePayload } from './text.js';

export function documentError(kind: string, problems: Problem[], field: string): DocumentError {
  return new DocumentError(kind, problems, field);
}

export function verifyError(code: VerifyErrorCode, message: string): VerifyError {
  return new VerifyError(code, message);
}

/** Not a spread: on Node 20, adding to a spread copy takes longer than a whole decision. */
export function copy(original: object): object {
  return Object.assign({}, original);
}

/** Leaves out whatever is false or zero. */
export function addNextAttempt(
  decision: { next: Attempt },
  number: number,
  uncertain: boolean | undefined,
  running: boolean,
  unreplayed: boolean,
  applied: boolean,
  uncertainAfterMs: number,
  unsettledSend: number,
  settlesAfterMs: number | undefined,
  elapsedMs: number | undefined,
  startedAtMs: number | undefined,
  sentAfterMs: number,
  lastDelayMs: number,
): void {
  const next: Attempt = uncertain === undefined ? { number } : { number, uncertain };
  if (running) next.running = true;
  if (unreplayed) next.unreplayed = true;
  if (uncertainAfterMs) next.uncertainAfterMs = uncertainAfterMs;
  if (settlesAfterMs !== undefined) {
    next.unsettledSend = unsettledSend;
    next.settlesAfterMs = settlesAfterMs;
  }
  if (applied) next.applied = true;
  if (elapsedMs !== undefined) next.elapsedMs = elapsedMs;
  if (startedAtMs !== undefined) next.startedAtMs = startedAtMs;
  if (sentAfterMs) next.sentAfterMs = sentAfterMs;
  if (lastDelayMs) next.lastDelayMs = lastDelayMs;
  decision.next = next;
}

export function sendStep(number: number, timeoutMs: number): Step {
  return { kind: 'send', number, timeoutMs };
}

export function finishStep(): Step {
  return { kind: 'finish' };
}

export function doneCounts(sends: number, revision: number): { sends: number; revision: number } {
  return { sends, revision };
}
