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
interface Needs {
  headers: string[];
  body: boolean;
}

const shelf = new Shelf(256);

/** A policy in the wasm, and what the binding has learnt about it. */
export class Rules extends Resident<Facts> {
  readonly wordings: Wordings = new Map();
  #needs: (Needs | undefined)[] = [];

  constructor(source: string, builtin: boolean, positions = false) {
    super(shelf, (slot) => core.policy_load(slot, source, builtin), positions);
  }

  /** What a decision on `status` can depend on; nothing else is copied into the wasm. */
  needs(status: number): Needs {
    let needs = this.#needs[status];
    if (needs === undefined) {
      const [headers, body] = JSON.parse(core.policy_needs(this.slot(), status)) as [
        string[],
        boolean,
      ];
      needs = { headers, body };
      this.#needs[status] = needs;
    }
    return needs;
  }
}
