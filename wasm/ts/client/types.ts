import type { HeadersLike } from '../headers.js';
import type { Policy } from '../policy.js';
import type { Operations } from '../records/operations.js';
import type { ResponseLike } from '../response.js';
import type { Signer } from '../signing/signer.js';
import type { Store } from '../stores/store.js';
import type { Backoff } from '../types/documents.js';
import type { BreakerState, OperationState } from '../types/results.js';
import type {
  BreakerSettings,
  BudgetSettings,
  CallSettings,
  Limits,
  PacingSettings,
} from '../types/settings.js';
import type { Clock } from '../waiting.js';
import type { ClientEvent } from './events.js';
import type { AnsweredResult, SendResult } from './outcomes.js';

export type { BreakerState, OperationState };

/** A request as it is sent. Header names are in lower case. */
export interface OutgoingRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
}

/** Anything else, a throw or a timeout is inconclusive, and never permits a resend. */
export type Finding<Value> = { found: true; value?: Value } | { found: false; value?: undefined };

/** Finds out whether the operation exists. It must see the provider's own writes. */
export type Check<Value = unknown> = (
  request: OutgoingRequest & { key: string | undefined; signal: AbortSignal },
) => Finding<Value> | Promise<Finding<Value>>;

/**
 * Trims what the store keeps for later callers. It is given the successful reply's body, parsed as JSON, or the
 * look-up's value. What it returns is kept as JSON. `false` keeps only the status.
 *
 * @example
 * keep: ({ id, status }) => ({ id, status })
 */
// biome-ignore lint/suspicious/noExplicitAny: it is parsed JSON, as from `Response.json`
export type Keep = false | ((answer: any) => unknown);

/**
 * Says what an error of `run`'s function means, or gives `undefined` to have it read by its shape.
 *
 * @example
 * classify: (error) => (error instanceof BusyError ? { status: 429 } : undefined)
 */
export type Classify = (error: unknown) => ResponseLike | undefined;

/** What `run` gives its function, for one send. */
export interface RunContext {
  /**
   * The idempotency key, if the policy has one for this request. Pass it on: if the function does
   * not read it, the request counts as having none.
   */
  readonly key: string | undefined;
  /** Aborts when the send's time is up, or the call is aborted. */
  readonly signal: AbortSignal;
  /** The send's number; the first is 1. */
  readonly attempt: number;
}

/** Options for the client, or for one call. */
export interface CallOptions<Value = unknown> extends Limits {
  /** A larger request is refused. @default 32 MiB */
  maxRequestBytes?: number | undefined;
  /** A larger response's readers reject. @default 32 MiB */
  maxResponseBytes?: number | undefined;
  /**
   * A look-up, or `false` to say that none exists and to rely on the provider's guide.
   *
   * @default none, so a write that may have taken effect is resent only if its key covers that
   * @example
   * check: async ({ signal }) => {
   *   const payout = await findPayout(reference, signal);
   *   return payout ? { found: true, value: payout } : { found: false };
   * }
   */
  check?: Check<Value> | false | undefined;
  /**
   * Running the request twice is harmless.
   *
   * @default what the policy says of its path, or else true for GET, HEAD, OPTIONS, PUT and DELETE
   * @example
   * repeatable: ({ url }) => url.endsWith('/search') || undefined
   */
  repeatable?: boolean | ((request: OutgoingRequest) => boolean | undefined) | undefined;
  /**
   * Called before each send, after any wait. Gives the headers to add. `run` does not use it.
   *
   * @default none
   * @example
   * sign: async () => ({ authorization: `Bearer ${await freshToken()}` })
   */
  sign?: Signer | ((request: OutgoingRequest) => HeadersLike | Promise<HeadersLike>) | undefined;
  /** For `run`. @default errors are read by their shape */
  classify?: Classify | undefined;
  /** For calls with an `id`. @default the whole body or value, if it is within 64 KiB */
  keep?: Keep | undefined;
  /**
   * Told of each step of each call. What it throws is ignored.
   *
   * @default none
   * @example
   * onEvent: telemetry({ tracer, meter }) // from 'retrywise/otel'
   */
  onEvent?: ((event: ClientEvent) => void) | undefined;
  /** It must send once a call: turn off any retries of its own. @default the global `fetch` */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** For waits and elapsed time. @default the system's */
  clock?: Clock | undefined;
}

export interface ClientOptions<Value = unknown> extends CallOptions<Value> {
  /** The provider's rules: a built-in such as `weav`, or one from `definePolicy`. */
  policy: Policy;
  /**
   * Where calls with an `id` are recorded.
   *
   * @default none, so an `id` is refused
   * @example
   * store: postgresStore(pool) // from 'retrywise/stores'
   */
  store?: Store | undefined;
  /**
   * Laid over the policy's backoff.
   *
   * @default the policy's
   * @example
   * backoff: { baseMs: 250, maxMs: 5000 }
   */
  backoff?: Backoff | undefined;
  /**
   * How many failing retries may go. Beyond that, a retry waits its turn.
   * @default { ratio: 0.2, reserve: 100, refillPerSecond: 10 }
   */
  budget?: boolean | BudgetSettings | undefined;
  /**
   * Fails calls at once while the provider keeps failing. `true` is `{ failures: 5, openMs: 30000 }`.
   * @default false
   */
  breaker?: boolean | (BreakerSettings & { state?: BreakerState | undefined }) | undefined;
  /**
   * Keeps to a rate for each resource, and shares the waits that the server names.
   * @default the policy's rate if it states one, and the origin and path as the resource
   */
  pacing?:
    | boolean
    | (PacingSettings & { resource?: (request: OutgoingRequest) => string })
    | undefined;
}

/** Options for one call, however it is sent. */
export interface OperationOptions extends CallSettings, Limits {
  /**
   * Names the operation, which then takes effect once however often, and from wherever, it is
   * called. It needs the client's `store`.
   *
   * @default none, so each call is an operation of its own
   * @example
   * await client.send(url, { id: `payout-${order.id}`, method: 'POST', body });
   */
  id?: string;
  /** The idempotency key. @default a random UUID */
  key?: string | undefined;
  /**
   * Awaited before each send, and after a reply that a resume must know of, such as a named wait.
   * If it fails, nothing more is sent. It is awaited even after `signal` aborts.
   *
   * @default none
   * @example
   * save: (state) => jobs.update(job.id, { state })
   */
  save?: ((state: OperationState, options: { signal: AbortSignal }) => unknown) | undefined;
  /** A saved state to carry on from, or `null` for none. The request must be the same. @default null */
  resume?: OperationState | string | null | undefined;
}

export interface SendOptions<Value = unknown>
  extends RequestInit,
    CallOptions<Value>,
    OperationOptions {}

export interface RunOptions<Value = unknown>
  extends Omit<CallOptions<Value>, 'sign' | 'fetch' | 'maxResponseBytes'>,
    OperationOptions {
  /** The HTTP method that the function uses, or the nearest. Say `GET` for a read. @default 'POST' */
  method?: string | undefined;
  /** The request's path, for rules and pacing that depend on it. @default not known */
  path?: string | undefined;
  /**
   * What the function asks for, as JSON data. An `id` needs it, to tell a repeat from a different
   * request. Only its hash is stored.
   *
   * @example
   * client.run(({ key }) => sdk.refund(params, key), { id: `refund-${order.id}`, request: params })
   */
  request?: unknown;
  /** Ends the call. A send that is under way is left in doubt. @default none */
  signal?: AbortSignal | null | undefined;
}

/** The options of a call that nothing but its own reply can end as applied. */
type Unaided = SendOptions<never> & {
  id?: undefined;
  key?: undefined;
  resume?: null | undefined;
  check?: false | undefined;
};

/** `Found` is what the client's look-up gives. */
export interface Client<Found = unknown> {
  /** Resolves for every network result and for an abort. Rejects only on misuse, before any send. */
  send(
    input: string | URL,
    options?: Unaided & { method?: 'GET' | 'HEAD' },
  ): Promise<AnsweredResult>;
  send<Value = Found>(
    input: string | URL | Request,
    options?: SendOptions<Value>,
  ): Promise<SendResult<Value>>;
  /** A drop-in `fetch`. A write that ends `unknown` rejects with an `OutcomeError`. */
  fetch(input: string | URL | Request, options?: SendOptions): Promise<Response>;
  /**
   * As `send`, for a function that makes one request, such as an SDK's method. Turn the SDK's own
   * retries off.
   *
   * @example
   * const result = await client.run(({ key }) => stripe.refunds.create(params, { idempotencyKey: key }));
   */
  run<Value, Checked = Found>(
    work: (context: RunContext) => Value | PromiseLike<Value>,
    options?: RunOptions<Checked>,
  ): Promise<SendResult<Value | Checked>>;
  operations: Operations;
  /** The breaker's state, for `breaker.state` in the next short-lived process. */
  breakerState(): BreakerState | undefined;
}

/** A client with no look-up of its own, whose writes therefore end applied with a response too. */
export type ClientWithoutCheck = {
  send(input: string | URL | Request, options?: Unaided): Promise<AnsweredResult>;
} & Client<never>;
