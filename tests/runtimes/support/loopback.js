import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';

const OPEN_TO_BROWSERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-allow-methods': '*',
  'access-control-max-age': '600',
};

/** Handlers, one for each way that a server can answer. */
export const reply =
  (status, body = {}, headers = {}) =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...OPEN_TO_BROWSERS, ...headers })
      .end(JSON.stringify(body));
export const drop = (response) => response.destroy();
export const stall = () => {};
export const neverEnd = (response) =>
  response.writeHead(200, OPEN_TO_BROWSERS).write('more to come');

/** `routes` gives each "METHOD /path" its handlers in turn. The last one repeats. */
export async function startServer(routes) {
  const log = [];
  const received = (route) => log.filter((request) => request.route === route);
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    if (request.method === 'OPTIONS') return reply(200)(response);
    const route = `${request.method} ${request.url}`;
    const body = await text(request).catch(() => undefined);
    const handlers = routes[route] ?? [reply(404)];
    const handler = handlers[received(route).length] ?? handlers.at(-1);
    log.push({ route, headers: request.headers, body });
    handler(response, server);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    received,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** The near end of an open connection: nothing listens on its port, and nothing else can take it. */
export async function holdRefusingPort(serverUrl) {
  const { hostname: host, port } = new URL(serverUrl);
  const socket = connect({ host, port, localAddress: host });
  await once(socket, 'connect');
  // A server closes a connection that never starts a request.
  socket.write('OPTIONS / HTTP/1.1\r\nhost: loopback\r\n\r\n');
  socket.on('error', () => {}).resume();
  return { url: `http://${host}:${socket.localPort}`, [Symbol.dispose]: () => socket.destroy() };
}
