// Only policies, models and the choice between them are stored; never a response or a secret.
import { signal } from '@preact/signals';
import { capture } from '../result.ts';

const PREFIX = 'retrywise-playground:';

export const storageFailed = signal(false);

/** Everything stored in a group, by name. A browser that refuses storage has nothing in it. */
export function readGroup(group: string): Map<string, string> {
  const start = `${PREFIX}${group}:`;
  const stored = capture(() => Object.entries<string>(localStorage)).value ?? [];
  return new Map(
    stored
      .filter(([key]) => key.startsWith(start))
      .map(([key, text]) => [key.slice(start.length), text]),
  );
}

/** Each item has its own key, so that two tabs do not overwrite each other's other drafts. */
export function store(group: string, name: string, text: string | undefined): void {
  const key = `${PREFIX}${group}:${name}`;
  const { error } = capture(() =>
    text === undefined ? localStorage.removeItem(key) : localStorage.setItem(key, text),
  );
  storageFailed.value = error !== undefined;
}
