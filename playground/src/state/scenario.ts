// What the user has set up in each view. `share/link.ts` chooses what of it a link may carry.
import { type Signal, signal } from '@preact/signals';
import type { Fault } from 'retrywise/testing';
import type { Scenario } from '../share/format.ts';

const WORKED_EXAMPLE = `HTTP/2 502
content-type: text/html

<h1>502 Bad Gateway</h1>`;

export const responseText = signal(WORKED_EXAMPLE);

export const attempt = signal<Scenario['attempt']>({ number: 1, method: 'POST' });

export const client = signal<Scenario['client']>({ check: true, repeatable: false });
export const faults = signal<Fault[]>([{ kind: 'lost-reply' }, { kind: 'crash', ms: 25_000 }]);
export const search = signal<Scenario['search']>({ interruptions: 1, lookUpRace: false });
export const simulation = signal<Scenario['simulation']>({ operations: 10_000, seed: 0 });
export const outage = signal<Scenario['outage']>({ schedule: 'policy', hours: 6 });

export const signing = signal<Scenario['signing']>({
  scheme: 'standard-webhooks',
  algorithm: '',
  template: '',
  encoding: '',
  keyEncoding: '',
  timestampUnit: '',
  signaturePrefix: '',
});

export function update<T extends object>(state: Signal<T>, change: Partial<T>): void {
  state.value = { ...state.value, ...change };
}
