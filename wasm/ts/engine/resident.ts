import { fromCore } from '../errors.js';
import { start } from './core.js';

/**
 * A fixed number of slots in the wasm, reused in turn. Finalizers never run during a synchronous
 * loop, so this is what keeps memory flat with nothing to free.
 */
export class Shelf {
  readonly owners: unknown[] = [];
  readonly size: number;
  next = 0;

  constructor(size: number) {
    this.size = size;
  }
}

/** Something compiled in the wasm. If it has lost its slot, it is compiled again. */
export class Resident<Facts> {
  #shelf: Shelf;
  #load: (slot: number) => string;
  #positions: boolean;
  #slot = 0;
  #facts: Facts | undefined;

  /** `load` compiles it into a slot, and returns its facts as JSON. */
  constructor(shelf: Shelf, load: (slot: number) => string, positions = false) {
    this.#shelf = shelf;
    this.#load = load;
    this.#positions = positions;
  }

  /** May overwrite the inbox, so call it before filling that. */
  slot(): number {
    return this.#shelf.owners[this.#slot] === this ? this.#slot : this.#move();
  }

  facts(): Facts {
    if (this.#facts === undefined) this.#move();
    return this.#facts as Facts;
  }

  #move(): number {
    start();
    const shelf = this.#shelf;
    const slot = shelf.next;
    try {
      this.#facts = JSON.parse(this.#load(slot));
    } catch (thrown) {
      throw fromCore(thrown, this.#positions);
    }
    shelf.owners[slot] = this;
    shelf.next = (slot + 1) % shelf.size;
    this.#slot = slot;
    return slot;
  }
}
