import ky, { type KyInstance } from 'ky';
import type { Client } from 'retrywise';

export function kyOver(client: Client, baseUrl: string): KyInstance {
  return ky.create({
    baseUrl,
    fetch: client.fetch,
    retry: 0,
    // ky's timeout would span every attempt, and its error does not carry the outcome.
    timeout: false,
  });
}
