import { createClient, weav } from 'retrywise';

// At module scope, so that the requests of one isolate share a retry budget.
const client = createClient({ policy: weav, deadlineMs: 25_000 });

export default {
  async fetch(request, env, context) {
    const { orderId, amount } = await request.json<{ orderId?: string; amount?: number }>();
    if (!orderId) return Response.json({ reason: 'orderId is missing' }, { status: 400 });

    const paying = client.send(`${env.WEAV_URL}/v1/payments`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      // The reference is the idempotency key, so a caller that repeats itself still pays once.
      body: JSON.stringify({ external_reference_id: orderId, amount }),
    });
    // Carries on if the caller hangs up.
    context.waitUntil(paying);

    const { outcome, response, decision } = await paying;
    if (outcome !== 'applied') {
      return Response.json({ outcome, reason: decision.reason }, { status: 502 });
    }
    // A reply that was cut off has no body to give, but the payment exists.
    const payment = await response?.json().catch(() => undefined);
    return Response.json({ outcome, payment }, { status: 201 });
  },
} satisfies ExportedHandler<{ WEAV_URL: string }>;
