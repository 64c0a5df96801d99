import axios, { type AxiosInstance } from 'axios';
import type { Client } from 'retrywise';

export function axiosOver(client: Client, baseURL: string): AxiosInstance {
  // axios has no retries or timeout by default. Do not add axios-retry.
  return axios.create({ baseURL, adapter: 'fetch', env: { fetch: client.fetch } });
}
