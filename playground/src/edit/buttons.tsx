import type { VNode } from 'preact';
import type { Fault } from 'retrywise/testing';
import { goTo } from '../state/navigation.ts';
import { faults } from '../state/scenario.ts';
import type { Job } from './job.ts';
import type { Task } from './worker.ts';

export function RunButton(props: { label: string; job: Job<unknown>; task: Task }): VNode {
  const { label, job, task } = props;
  return (
    <button
      type="button"
      class={job.isRunning ? 'busy' : 'primary'}
      onClick={() => (job.isRunning ? job.cancel() : job.start(task))}
    >
      {job.isRunning ? 'Cancel' : label}
    </button>
  );
}

export function TimelineButton({ label, sequence }: { label: string; sequence: Fault[] }): VNode {
  function open(): void {
    faults.value = sequence;
    goTo('timeline');
  }
  return (
    <button type="button" onClick={open}>
      {label}
    </button>
  );
}
