/** What can go wrong. The last three happen between sends, and each of the others to one send. */
export const faultKinds = [
  'none',
  'unsent',
  'lost-request',
  'late-request',
  'lost-reply',
  'cut-off',
  'error-before-commit',
  'error-after-commit',
  'slow-commit',
  'rate-limit',
  'rejection',
  'crash',
  'pause',
  'look-up-fails',
] as const;

export type FaultKind = (typeof faultKinds)[number];

/** One thing that goes wrong. A list of them is used up in order; after that, nothing does. */
export interface Fault {
  kind: FaultKind;
  /**
   * How long the provider works on the request: 0 by default, or the model's slowest for a
   * `slow-commit`. For `late-request`, `crash`, `pause` and `look-up-fails`, how long that lasts.
   */
  ms?: number;
  /** Loses the reply, whatever it was. A lost request or reply is a `timeout` by default. */
  lost?: 'timeout' | 'connection';
  /** Which of the model's server errors, rate limits or rejections. @default 0 */
  variant?: number;
  /** The random number in [0, 1) that the client draws for its next backoff. @default 0 */
  jitter?: number;
}

export type FaultLike = Fault | FaultKind;

export function toFaults(faults: readonly FaultLike[]): Fault[] {
  if (!Array.isArray(faults)) throw new TypeError('faults must be an array');
  return faults.map((fault) => (typeof fault === 'string' ? { kind: fault as FaultKind } : fault));
}
