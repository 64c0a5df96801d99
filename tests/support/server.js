import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A reply with this status; a body that is not text or bytes is sent as JSON. */
export const reply =
  (status, body = '', headers = {}) =>
  (response) => {
    const raw = typeof body === 'string' || body instanceof Uint8Array;
    response.writeHead(status, headers).end(raw ? body : JSON.stringify(body));
  };

export const drop = (response) => response.destroy();
export const stall = () => {};

/** Starts a body and never ends it; with `cut`, drops the connection instead. */
export const halfBody =
  (status, { cut = false } = {}) =>
  (response) => {
    response.writeHead(status, { 'content-length': 100 });
    response.write('{"id":', () => cut && setTimeout(() => response.destroy(), 50));
  };

/** A loopback server that takes each step once, then repeats the last. It closes with the test. */
export async function serve(t, ...steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    requests.push({ method, url, headers, body, at: performance.now() });
    steps[Math.min(requests.length, steps.length) - 1](response, requests.at(-1));
  });
  return { ...(await listen(t, server)), requests };
}

export async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections?.());
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port };
}

/** The URL of a loopback port that was ours a moment ago, and now refuses connections. */
export async function closedUrl() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  await once(server.close(), 'close');
  return url;
}
