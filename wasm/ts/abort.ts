// Listens to callers' abort signals, and leaves nothing on them.
import { misuse } from './arguments.js';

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

export function watch(signal: AbortSignal, watcher: () => void): void {
  const known = watchers.get(signal) ?? new Set();
  if (known.size === 0) {
    watchers.set(signal, known);
    signal.addEventListener('abort', notify);
  }
  known.add(watcher);
}

export function unwatch(signal: AbortSignal, watcher: () => void): void {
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
export function forwardAbort(outer: AbortSignal, controller: AbortController, body: object): void {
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
