import { run } from './processes.js';

/** A `runProbe` for a program that takes the server's URL last, and prints the report. */
export function script(program, args, options) {
  return async (serverUrl) => JSON.parse(await run(program, [...args, serverUrl], options));
}

/** A `runProbe` for a route that takes the server's URL in its query. */
export function route(url) {
  return async (serverUrl) => {
    const response = await fetch(`${url}?server=${serverUrl}`);
    if (!response.ok) throw new Error(`${url} gave ${response.status}: ${await response.text()}`);
    return response.json();
  };
}
