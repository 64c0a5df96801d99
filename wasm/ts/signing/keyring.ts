// A signer in the wasm. The core says what to hash and judges the result; on large bodies the
// host's HMAC does the hashing, where there is one.
import type * as NodeCrypto from 'node:crypto';
import { host } from '#host';
import { concat, exceeds, type Payload, toBytes } from '../bytes.js';
import { checked, core } from '../engine/core.js';
import { open, outbox, posted, postedText, put, putBinary } from '../engine/mailbox.js';
import { Resident, Shelf } from '../engine/resident.js';
import { putHeaders } from '../headers.js';

type Facts = [written: string[], read: string[], readsBody: boolean, readsRequest: boolean];

export interface Parts {
  body: Payload;
  id: string | undefined;
  method: string | undefined;
  url: string | undefined;
  now: number;
}

/** What a good signature vouches for, besides the body. */
export interface Verified {
  id?: string;
  timestampMs?: number;
}

const shelf = new Shelf(1024);
let nodeCrypto: typeof NodeCrypto | null | undefined;

export class Keyring extends Resident<Facts> {
  readonly maxBodyBytes: number;
  #secrets: readonly string[];
  #hostKeys: NodeCrypto.KeyObject[] | undefined;

  constructor(scheme: string, secrets: readonly string[], maxBodyBytes: number) {
    super(shelf, (slot) => {
      open();
      for (const secret of [...secrets, undefined]) put(secret);
      return core.signer_load(slot, scheme, maxBodyBytes);
    });
    this.#secrets = secrets;
    this.maxBodyBytes = maxBodyBytes;
  }

  sign(parts: Parts): Record<string, string> {
    const slot = this.slot();
    const keys = this.#keysFor(parts.body);
    const length = this.#put(parts, keys !== undefined);

    if (keys) {
      checked(core.sign_begin(slot, length, parts.now));
      const digests = keys.map((key) => hostDigest(key, parts.body));
      open();
      digests.forEach(putBinary);
      put(undefined);
      checked(core.sign_end());
    } else {
      checked(core.sign(slot, parts.now));
    }
    const values = postedText();
    const headers: Record<string, string> = {};
    let from = 0;
    for (const name of this.facts()[0]) {
      const end = values.indexOf('\n', from);
      headers[name] = values.slice(from, end < 0 ? undefined : end);
      from = end + 1;
    }
    return headers;
  }

  verify(parts: Parts, headers: unknown): Verified {
    const slot = this.slot();
    const keys = this.#keysFor(parts.body);
    const length = this.#put(parts, keys !== undefined);
    putHeaders(headers, this.facts()[1]);

    if (keys) {
      checked(core.verify_begin(slot, length, parts.now));
      // The core refuses on the last secret, so the loop ends only in a match or a throw.
      for (let index = 0, matched = 0; !matched; index++) {
        const digest = hostDigest(keys[index] as NodeCrypto.KeyObject, parts.body);
        open();
        putBinary(digest);
        matched = checked(core.verify_end(index === keys.length - 1));
      }
    } else {
      checked(core.verify(slot, parts.now));
    }
    const id = postedText();
    const verified: Verified = id ? { id } : {};
    const timestampMs = outbox()[0] as number;
    if (!Number.isNaN(timestampMs)) verified.timestampMs = timestampMs;
    return verified;
  }

  signedBytes(parts: Parts, headers: unknown): Uint8Array {
    const slot = this.slot();
    const length = this.#put(parts, true);
    putHeaders(headers, this.facts()[1]);
    checked((headers === undefined ? core.sign_begin : core.verify_begin)(slot, length, parts.now));
    return concat([posted(0), toBytes(parts.body), posted(2)]);
  }

  stamp(body: Payload, now: number): Uint8Array | undefined {
    if (!this.facts()[2]) return undefined;
    const slot = this.slot();
    open();
    put(body);
    return core.signer_stamp(slot, now);
  }

  /** A body over the limit goes the host's way too, which has the core refuse it uncopied. */
  #keysFor(body: Payload): NodeCrypto.KeyObject[] | undefined {
    if (body.length > this.maxBodyBytes) return [];
    if (body.length < host.hashesFrom) return undefined;
    nodeCrypto ??= (host.builtin('node:crypto') as typeof NodeCrypto | undefined) ?? null;
    const createKey = nodeCrypto?.createSecretKey;
    this.#hostKeys ??=
      createKey && this.#secrets.map((secret) => createKey(core.signer_key(this.slot(), secret)));
    return this.#hostKeys;
  }

  /** Returns a length that is over the limit exactly when the body is. */
  #put({ body, id, method, url }: Parts, hostHashes: boolean): number {
    const [, , readsBody, readsRequest] = this.facts();
    const over = hostHashes && exceeds(body, this.maxBodyBytes);
    open();
    put(!hostHashes || (readsBody && !over) ? body : undefined);
    put(id);
    put(readsRequest ? method : undefined);
    put(readsRequest ? url : undefined);
    return over ? this.maxBodyBytes + 1 : body.length;
  }
}

/** Hashes the body inside the frame that the core has just posted. */
function hostDigest(key: NodeCrypto.KeyObject, body: Payload): string {
  const hmac = (nodeCrypto as typeof NodeCrypto).createHmac('sha256', key);
  if (outbox()[1]) hmac.update(posted(0));
  hmac.update(body);
  if (outbox()[3]) hmac.update(posted(2));
  // A string is far cheaper to make than a Buffer.
  return hmac.digest('binary');
}
