// Timers and abort signals, with nothing left behind.
import { misuse } from './arguments.js';

/** Governs waits and elapsed time. Attempt timeouts always run on real timers. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export function checkSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal === null) return undefined;
  if (typeof (signal as AbortSignal).addEventListener === 'function') return signal as AbortSignal;
  throw misuse('signal', 'must be an AbortSignal');
}

/** One listener a signal, however many calls share it: each added listener costs more than the last. */
const watchers = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const watcher of watchers.get(this) ?? []) watcher();
}

function watch(signal: AbortSignal, watcher: () => void): void {
  const known = watchers.get(signal) ?? new Set();
  if (known.size === 0) {
    watchers.set(signal, known);
    signal.addEventListener('abort', notify);
  }
  known.add(watcher);
}

function unwatch(signal: AbortSignal, watcher: () => void): void {
  const known = watchers.get(signal);
  if (known?.delete(watcher) && known.size === 0) signal.removeEventListener('abort', notify);
}

/** For each caller's signal, one that follows it, so that nothing of ours stays on theirs. */
const relays = new WeakMap<AbortSignal, AbortSignal>();
/** Keeps both ends alive as long as the body is: `AbortSignal.timeout` can be collected unfired. */
const ends = new WeakMap<object, [AbortSignal, AbortController]>();
let collected: FinalizationRegistry<[AbortSignal, () => void]> | undefined;

/**
 * Passes a later abort on, until `body` is collected. `AbortSignal.any` for each call would do the
 * same, but on Node 20 it leaks an entry a call on a long-lived signal.
 */
function forwardAbort(outer: AbortSignal, controller: AbortController, body: object): void {
  // Next.js's edge sandbox has no `any`.
  const relay = relays.get(outer) ?? AbortSignal.any?.([outer]) ?? outer;
  relays.set(outer, relay);
  // Workers on an old compatibility date have no weak references, and no long-lived signals.
  if (typeof WeakRef === 'undefined') watch(relay, () => controller.abort(relay.reason));
  else watchWeakly(relay, new WeakRef(controller), body);
  ends.set(body, [outer, controller]);
}

/** Apart from `forwardAbort`, so that its closure cannot hold the controller. */
function watchWeakly(relay: AbortSignal, controller: WeakRef<AbortController>, body: object): void {
  const watcher = (): void => controller.deref()?.abort(relay.reason);
  collected ??= new FinalizationRegistry(forget);
  collected.register(body, [relay, watcher]);
  watch(relay, watcher);
}

function forget([relay, watcher]: [AbortSignal, () => void]): void {
  unwatch(relay, watcher);
}

/** Limits one step by a time and a signal, even if the work itself heeds neither. */
export class Guard {
  /** Why the step was cut short, if it was. */
  ended: 'timeout' | 'abort' | undefined;
  #controller: AbortController | undefined;
  #outer: AbortSignal | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #reject: ((reason: unknown) => void) | undefined;
  #reason: unknown;
  #onAbort: (() => void) | undefined;

  /** A `timeoutMs` of NaN sets no limit. */
  constructor(timeoutMs: number, outer: AbortSignal | undefined) {
    this.#outer = outer;
    if (!Number.isNaN(timeoutMs)) {
      const expire = (): void =>
        this.#end('timeout', new DOMException(`no answer in ${timeoutMs} ms`, 'TimeoutError'));
      this.#timer = setTimeout(expire, timeoutMs);
    }
    if (outer?.aborted) {
      this.#end('abort', outer.reason);
    } else if (outer) {
      this.#onAbort = () => this.#end('abort', outer.reason);
      watch(outer, this.#onAbort);
    }
  }

  /** Aborts when the step is cut short. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.ended) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  /** The work's result, or a rejection as soon as the step is cut short. */
  race<T>(work: T | PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      if (this.ended) reject(this.#reason);
      Promise.resolve(work).then(resolve, reject);
    });
  }

  /** Lets the caller's signal still abort `body`, which is read after the step is over. */
  outlastedBy(body: object | null): void {
    if (body && this.#outer && this.#controller) forwardAbort(this.#outer, this.#controller, body);
  }

  close(): void {
    clearTimeout(this.#timer);
    if (this.#outer && this.#onAbort) unwatch(this.#outer, this.#onAbort);
  }

  #end(cause: 'timeout' | 'abort', reason: unknown): void {
    if (this.ended) return;
    this.ended = cause;
    this.#reason = reason;
    this.#reject?.(reason);
    this.#controller?.abort(reason);
  }
}

/** Runs `work` under a guard of its own. */
export async function guarded<T>(
  timeoutMs: number,
  signal: AbortSignal | undefined,
  work: (guard: Guard) => T | PromiseLike<T>,
): Promise<T> {
  const guard = new Guard(timeoutMs, signal);
  try {
    return await guard.race(work(guard));
  } finally {
    guard.close();
  }
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for at least `ms`, or until the signal aborts. */
export async function sleep(
  ms: number,
  clock: Clock | undefined,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (clock) return guarded(Number.NaN, signal, (guard) => clock.sleep(ms, guard.signal));
  let timer: ReturnType<typeof setTimeout> | undefined;
  // Timers and clocks each round to a millisecond, and a wait must never come up short.
  const ring = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(ms + 2, LONGEST_TIMER_MS));
  });
  await guarded(Number.NaN, signal, () => ring).finally(() => clearTimeout(timer));
}
