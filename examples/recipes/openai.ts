import OpenAI, { type ClientOptions } from 'openai';
import type { Client } from 'retrywise';

export function openaiOver(client: Client, options?: ClientOptions): OpenAI {
  // Left on, the SDK's retries would send again a write that ended unknown.
  return new OpenAI({ ...options, fetch: client.fetch, maxRetries: 0 });
}
