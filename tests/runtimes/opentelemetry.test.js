import assert from 'node:assert/strict';
import { test } from 'node:test';
import { context, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { drop, reply, startServer } from './support/loopback.js';
import { importRecipe, retrywise } from './support/recipes.js';

const { tracing } = await importRecipe('opentelemetry.ts');
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

function tracedClient(policy) {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const tracer = provider.getTracer('payments');
  const onEvent = tracing(tracer);
  const spans = () => exporter.getFinishedSpans();
  return {
    client: retrywise.createClient({ policy, onEvent, backoff: { baseMs: 50 } }),
    tracer,
    spans,
    childrenOf: (parent) =>
      spans().filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId),
  };
}

test('a call is a span under the active one, with a child for each send', async () => {
  using server = await startServer({ 'POST /payments?token=t': [drop, reply(503), reply(201)] });
  const { client, tracer, childrenOf } = tracedClient(retrywise.weav);
  const checkout = await tracer.startActiveSpan('checkout', async (span) => {
    await client.send(`${server.url}/payments?token=t`, { method: 'POST', key: 'order-1' });
    return span;
  });

  const [call] = childrenOf(checkout);
  assert.deepEqual([call.name, call.status.code], ['retrywise POST', SpanStatusCode.UNSET]);
  assert.deepEqual(call.attributes, {
    'retrywise.origin': server.url,
    'url.path': '/payments',
    'retrywise.key': 'order-1',
    'retrywise.outcome': 'applied',
    'retrywise.sends': 3,
  });
  assert.deepEqual(new Set(call.events.map(({ name }) => name)), new Set(['retrywise.wait']));
  assert.deepEqual(
    childrenOf(call).map(({ kind, status, attributes }) => [
      kind,
      status.code,
      attributes['http.request.resend_count'],
      attributes['http.response.status_code'],
      attributes['error.type'],
      attributes['retrywise.action'],
    ]),
    [
      [SpanKind.CLIENT, SpanStatusCode.ERROR, undefined, undefined, 'connection', 'retry'],
      [SpanKind.CLIENT, SpanStatusCode.ERROR, 1, 503, '503', 'retry'],
      [SpanKind.CLIENT, SpanStatusCode.UNSET, 2, 201, undefined, 'done'],
    ],
  );
});

test('calls that overlap keep their own outcomes and look-ups', async () => {
  using server = await startServer({ 'POST /lost': [drop], 'POST /found': [reply(500)] });
  const { client, spans, childrenOf } = tracedClient(retrywise.http);
  const [unknown] = await Promise.all([
    client.send(`${server.url}/lost`, { method: 'POST' }),
    client.send(`${server.url}/found`, { method: 'POST', check: () => ({ found: true }) }),
  ]);

  const [lost, found] = ['/lost', '/found'].map((path) =>
    spans().find(({ attributes }) => attributes['url.path'] === path),
  );
  assert.equal(lost.attributes['retrywise.outcome'], 'unknown');
  assert.deepEqual(lost.status, { code: SpanStatusCode.ERROR, message: unknown.decision.reason });
  assert.equal(found.attributes['retrywise.outcome'], 'applied');
  assert.deepEqual(found.events.at(-1).attributes, { finding: 'found' });
  const errorsUnder = (call) => childrenOf(call).map((send) => send.attributes['error.type']);
  assert.deepEqual([errorsUnder(lost), errorsUnder(found)], [['connection'], ['500']]);
});
