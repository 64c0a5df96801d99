// While it renders a page, Next.js answers a repeated GET from memory.
import { createClient, weav } from 'retrywise';

const client = createClient({ policy: weav, backoff: { baseMs: 5 }, timeoutMs: 120_000 });

export default async function Balance({ searchParams }) {
  const { server } = await searchParams;
  const { attempts } = await client.send(`${server}/balance`);
  return <output>{attempts.map(({ status }) => status).join(' ')}</output>;
}
