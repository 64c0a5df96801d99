// Generated from the Rust types by `cargo xtask types`.

/** What a caller says about one call. */
export interface CallSettings {
  /**
   * `true`: a send made before this call may have taken effect. Give its `key` too. `false`: none
   * was made. If it is left out, a `key` of your own may have been used before, and is looked up
   * where a repeat would run again.
   */
  uncertain?: boolean | undefined;
}

/** The limits of one call. Each that is left out comes from the policy. */
export interface Limits {
  /** Sends in all, the first and those before a resume included. */
  maxAttempts?: number | undefined;
  /** The time limit for one send, look-up, save or signature. */
  timeoutMs?: number | undefined;
  /** The longest wait to sit out at a time. Default: the policy's, or a minute. */
  maxWaitMs?: number | undefined;
  /** The time limit for the call, not counting a save under way or a last look-up. Default: none. */
  deadlineMs?: number | undefined;
  /** How long a send may still land, from its start, after somebody has given up on it. */
  settleMs?: number | undefined;
}

/** How many retries a client may make. */
export interface BudgetSettings {
  /** Retries earned by each call. Default: 0.2. */
  ratio?: number | undefined;
  /** Retries that are there whatever the traffic. Default: 100. */
  reserve?: number | undefined;
  /** How fast the reserve refills. Default: 10. */
  refillPerSecond?: number | undefined;
}

/** A circuit breaker. */
export interface BreakerSettings {
  /** How many failures in a row open it. Default: 5. */
  failures?: number | undefined;
  /** How long it stays open before a probe. Default: 30000. */
  openMs?: number | undefined;
}

/** The rate to keep under, for each resource. */
export interface PacingSettings {
  /** How many requests. Default: the policy's. */
  limit?: number | undefined;
  /** In how long. Default: the policy's. */
  perMs?: number | undefined;
}

/** The type that each setting takes. */
export const FIELDS = {
  CallSettings: {
    uncertain: 'boolean',
  },
  Limits: {
    maxAttempts: 'integer',
    timeoutMs: 'number',
    maxWaitMs: 'number',
    deadlineMs: 'number',
    settleMs: 'number',
  },
  BudgetSettings: {
    ratio: 'number',
    reserve: 'number',
    refillPerSecond: 'number',
  },
  BreakerSettings: {
    failures: 'integer',
    openMs: 'number',
  },
  PacingSettings: {
    limit: 'integer',
    perMs: 'number',
  },
} as const;
