import { signal } from '@preact/signals';
import type { ComponentType, VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Result } from '../result.ts';
import { ErrorNotice } from './notice.tsx';

/** A component whose code is fetched when it is first shown. */
export function lazy(load: () => Promise<ComponentType>): ComponentType {
  const loaded = signal<Result<ComponentType> | undefined>(undefined);
  async function fetchCode(): Promise<void> {
    try {
      loaded.value = { value: await load() };
    } catch (error) {
      loaded.value = { error: error as Error };
    }
  }
  return function Lazy(): VNode {
    useLayoutEffect(() => void fetchCode(), []);
    if (!loaded.value) return <p class="muted">Loading…</p>;
    const { value: Component, error } = loaded.value;
    return error ? (
      <ErrorNotice title="Reload the page to try again" error={error} />
    ) : (
      <Component />
    );
  };
}
