// Time added to a call, on a fetch that answers at once. Every contender reads the whole body.
import ky from 'ky';
import { createClient, weav } from 'retrywise';
import { retryWithTimeout } from './cockatiel.ts';
import { records } from './inputs.ts';
import { race, table } from './measure.ts';

const PAYMENTS = 'https://api.example.com/v1/payments';
const headers = { 'content-type': 'application/json', authorization: 'Bearer token' };

async function compare(
  name: string,
  bytes: number,
  failures: number,
  urls: string[] = [PAYMENTS],
): Promise<(string | number)[]> {
  const [body, answer] = [records(bytes), Buffer.from(records(bytes))];
  let sends = 0;
  const stub = async (_input?: unknown, _init?: unknown): Promise<Response> =>
    sends++ % (failures + 1) < failures
      ? new Response('{"code":5000000}', { status: 500 })
      : new Response(answer, { status: 201 });
  let calls = 0;
  const nextUrl = (): string => urls[calls++ % urls.length] ?? PAYMENTS;
  const init = { method: 'POST', headers, body };

  const client = createClient({
    policy: weav,
    fetch: stub,
    backoff: { baseMs: 0 },
  });
  const policy = retryWithTimeout();
  const api = ky.create({ fetch: stub, retry: { limit: 4, methods: ['post'], delay: () => 0 } });
  const once = async (signal?: AbortSignal): Promise<string> => {
    const response = await stub(nextUrl(), { ...init, signal });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text;
  };

  const { bare, ...times } = await race({
    async bare() {
      for (;;) {
        const response = await stub(nextUrl(), init);
        const text = await response.text();
        if (response.ok) return text;
      }
    },
    send: async () => (await client.send(nextUrl(), init)).response?.text(),
    fetch: async () => (await client.fetch(nextUrl(), init)).text(),
    cockatiel: () => policy.execute(({ signal }) => once(signal)),
    ky: async () => (await api(nextUrl(), init)).text(),
  });
  return [name, bare, ...Object.values(times).map((time) => time - bare)];
}

export async function run(): Promise<void> {
  const differentUrls = Array.from({ length: 1000 }, (_, id) => `${PAYMENTS}/${id}/capture`);
  table(
    ['Call', 'Bare, µs', 'send adds', 'fetch adds', 'cockatiel adds', 'ky adds'],
    [
      await compare('Success, 200 B', 200, 0),
      await compare('Success, 200 B, to a different URL each time', 200, 0, differentUrls),
      await compare('Two retries with no wait', 200, 2),
      await compare('Success, 1 MiB each way', 2 ** 20, 0),
    ],
  );
}
