import type { SendResult } from './client/types.js';

/** One mistake in a document. */
export interface Problem {
  /** Where it is, as in `rules[2].when.status[0]`. Empty for the document as a whole. */
  path: string;
  message: string;
  remedy: string;
  /** The name that was probably meant. */
  suggestion?: string;
  /** Only for a document given as text; both count from 1. */
  line?: number;
  column?: number;
}

const BRAND = Symbol.for('retrywise.error');

/** Makes `instanceof` hold across copies of the package: ESM, CommonJS and `retrywise/testing`. */
function brand(type: abstract new (...args: never[]) => Error, kind: string): void {
  Object.defineProperty(type.prototype, BRAND, { value: kind });
  const test = (value: { [BRAND]?: string } | null | undefined): boolean => value?.[BRAND] === kind;
  Object.defineProperty(type, Symbol.hasInstance, { value: test });
}

/** A policy, scheme, schedule or state that cannot be used. */
export class DocumentError extends TypeError {
  override name = 'DocumentError';
  readonly code = 'invalid_document';
  /** Every mistake in it. */
  readonly problems: Problem[];

  constructor(kind: string, problems: Problem[]) {
    const lines = problems.map(({ path, message, remedy, line, column }) => {
      const place = line === undefined ? '' : `${line}:${column} `;
      return `\n  ${place}${path || 'the document'} ${message}. ${remedy}.`;
    });
    super(`invalid ${kind}:${lines.join('')}`);
    this.problems = problems;
  }
}

export type VerifyErrorCode =
  | 'missing_header'
  | 'malformed_header'
  | 'malformed_timestamp'
  | 'stale_timestamp'
  | 'signature_mismatch'
  | 'parsed_body'
  | 'body_too_large'
  | 'body_incomplete';

/** A message that must not be trusted. */
export class VerifyError extends Error {
  override name = 'VerifyError';
  readonly code: VerifyErrorCode;

  constructor(code: VerifyErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** A call that did not end `applied`. */
export class OutcomeError extends Error {
  override name = 'OutcomeError';
  readonly code: 'outcome_unknown' | 'not_applied';
  declare readonly result: SendResult;

  constructor(result: SendResult) {
    const options = result.error === undefined ? undefined : { cause: result.error };
    super(`the outcome is ${result.outcome}: ${result.decision.reason}`, options);
    this.code = result.outcome === 'unknown' ? 'outcome_unknown' : 'not_applied';
    // Hidden, so that logging the error does not print a response's headers.
    Object.defineProperty(this, 'result', { value: result });
  }
}

brand(DocumentError, 'document');
brand(VerifyError, 'verify');
brand(OutcomeError, 'outcome');

type ThrownProblem = [string, string, string, string | null, number, number];

/** Turns what the wasm threw into an error. `positions` is false if the user wrote no text. */
export function fromCore(thrown: unknown, positions = false): unknown {
  if (typeof thrown !== 'string') return thrown;
  const [code, message, found] = JSON.parse(thrown) as [string, string, ThrownProblem[]];
  if (code === 'internal') return new Error(message);
  if (code === 'invalid_argument') return new TypeError(message);
  if (code !== 'invalid_document') return new VerifyError(code as VerifyErrorCode, message);
  const problems = found.map(([path, message, remedy, suggestion, line, column]) => ({
    path,
    message,
    remedy,
    ...(suggestion !== null && { suggestion }),
    ...(positions && { line, column }),
  }));
  return new DocumentError(message, problems);
}
