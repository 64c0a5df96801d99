import type { Client } from 'retrywise';
import Stripe from 'stripe';

/** The SDK's timeout spans every attempt and cannot be turned off, so it is put out of reach. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function stripeOver(
  client: Client,
  secretKey: string,
  config?: Stripe.StripeConfig,
): Stripe {
  return new Stripe(secretKey, {
    ...config,
    httpClient: Stripe.createFetchHttpClient(client.fetch),
    maxNetworkRetries: 0,
    timeout: LONGEST_TIMER_MS,
  });
}
