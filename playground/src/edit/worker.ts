import type { PolicyDocument } from 'retrywise';
import {
  type Fault,
  type ProveOptions,
  prove,
  type Report,
  type SimulateOptions,
  simulate,
  traceOperation,
} from 'retrywise/testing';
import { capture } from '../result.ts';

export type Task = { policy: PolicyDocument } & (
  | { type: 'prove'; options: ProveOptions }
  | { type: 'simulate'; options: SimulateOptions }
);

export interface Simulation extends Report {
  /** The faults behind each client's first duplicate, if it had one. */
  duplicateFaults: Record<'retrywise' | 'plain', Fault[] | undefined>;
}

function runSimulation(policy: PolicyDocument, options: SimulateOptions): Simulation {
  const report = simulate(policy, options);
  const [retrywise, plain] = [report.retrywise, report.plain].map(({ firstDuplicate: index }) =>
    index === undefined ? undefined : traceOperation(policy, options, index).faults,
  );
  return { ...report, duplicateFaults: { retrywise, plain } };
}

self.onmessage = ({ data: task }: MessageEvent<Task>): void => {
  const { policy, options } = task;
  const run = task.type === 'prove' ? prove : runSimulation;
  self.postMessage(capture(() => run(policy, options)));
};
