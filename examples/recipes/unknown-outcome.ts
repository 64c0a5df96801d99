import type { OutcomeError, SendResult } from 'retrywise';

/** The result of a call that ended `unknown`, however a client has wrapped its rejection. */
export function unknownResultIn(error: unknown): SendResult | undefined {
  if (typeof error !== 'object' || error === null) return undefined;
  const { code, result, cause, detail } = error as Partial<OutcomeError> & { detail?: unknown };
  // axios copies the code onto its own error, but not the result.
  if (code === 'outcome_unknown' && result) return result;
  return unknownResultIn(cause ?? detail);
}
