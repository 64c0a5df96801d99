import { signal } from '@preact/signals';
import type { Result } from '../result.ts';
import type { Task } from './worker.ts';

/** Runs one task at a time in a worker. The work is synchronous, so cancelling ends the worker. */
export class Job<Output> {
  readonly #latest = signal<{ task: string; result?: Result<Output> } | undefined>(undefined);
  #worker: Worker | undefined;

  get isRunning(): boolean {
    return this.#latest.value !== undefined && this.#latest.value.result === undefined;
  }

  /** A result is shown only beside the inputs that gave it. */
  resultFor(task: Task): Result<Output> | undefined {
    const latest = this.#latest.value;
    return latest?.task === JSON.stringify(task) ? latest.result : undefined;
  }

  start(task: Task): void {
    this.cancel();
    const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    const finish = (result: Result<Output>): void => {
      worker.terminate();
      this.#latest.value = { task: JSON.stringify(task), result };
    };
    worker.onmessage = ({ data }: MessageEvent<Result<Output>>) => finish(data);
    worker.onerror = () => finish({ error: new Error('The worker stopped. Reload the page.') });
    worker.postMessage(task);
    this.#worker = worker;
    this.#latest.value = { task: JSON.stringify(task) };
  }

  cancel(): void {
    this.#worker?.terminate();
    this.#latest.value = undefined;
  }
}
