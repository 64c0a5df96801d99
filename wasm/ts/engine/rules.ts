import type { Wordings } from '../decision.js';
import { core } from './core.js';
import { Resident, Shelf } from './resident.js';

type Facts = [
  name: string,
  timeoutMs: number,
  keyHeader: string | null,
  readsRequestBody: boolean,
  readsPath: boolean,
  hasWebhooks: boolean,
];
type Needs = [headers: string[], body: boolean];

const shelf = new Shelf(256);

/** A policy in the wasm, and what the binding has learnt about it. */
export class Rules extends Resident<Facts> {
  readonly wordings: Wordings = new Map();
  #needs = new Map<number, Needs>();

  constructor(source: string, builtin: boolean, positions = false) {
    super(shelf, (slot) => core.policy_load(slot, source, builtin), positions);
  }

  /** What a decision on `status` can depend on; nothing else is copied into the wasm. */
  needs(status: number): Needs {
    let needs = this.#needs.get(status);
    if (needs === undefined) {
      needs = JSON.parse(core.policy_needs(this.slot(), status)) as Needs;
      this.#needs.set(status, needs);
    }
    return needs;
  }
}
