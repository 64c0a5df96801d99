import { callback, fields, limit, misuse } from '../arguments.js';
import { CALL_SETTINGS, LIMITS } from './settings.js';
import type { CallOptions, RunOptions, SendOptions } from './types.js';

const SHARED = [
  ...LIMITS.names,
  'maxRequestBytes',
  'maxResponseBytes',
  'check',
  'repeatable',
  'sign',
  'classify',
  'keep',
  'onEvent',
  'fetch',
  'clock',
];
const SHARED_FIELDS = new Set(SHARED);
export const CLIENT_FIELDS: ReadonlySet<string> = new Set([
  ...SHARED,
  'policy',
  'backoff',
  'budget',
  'breaker',
  'pacing',
  'store',
]);
const OF_ONE_CALL = ['id', 'key', ...CALL_SETTINGS.names, 'save', 'resume'];
const OPERATION_FIELDS = [...OF_ONE_CALL, 'method', 'signal'];
const SEND_FIELDS = new Set([...OPERATION_FIELDS, 'headers', 'body', 'redirect', 'duplex']);
const RUN_FIELDS = new Set([...OPERATION_FIELDS, 'path', 'request']);
/** `run`'s function makes its own request, so these would have no effect. */
const NOT_FOR_RUN = ['sign', 'fetch', 'maxResponseBytes'];
const RUN_OPTIONS = new Set([
  ...RUN_FIELDS,
  ...SHARED.filter((name) => !NOT_FOR_RUN.includes(name)),
]);
/** The standard's other options, and those of Node, Workers, Next.js, Deno and Bun. */
const FETCH_FIELDS = new Set([
  'cache',
  'credentials',
  'integrity',
  'keepalive',
  'mode',
  'priority',
  'referrer',
  'referrerPolicy',
  'window',
  'dispatcher',
  'cf',
  'next',
  'client',
  'proxy',
  'tls',
  'unix',
]);

/** The limits are checked as they are read for the core. */
export function checkCallOptions(options: CallOptions): void {
  limit(options.maxRequestBytes, 'maxRequestBytes');
  limit(options.maxResponseBytes, 'maxResponseBytes');
  const { check, repeatable, sign, keep, clock } = options;
  if (keep !== false) callback(keep, 'keep');
  if (check !== false) callback(check, 'check');
  if (typeof repeatable !== 'boolean') callback(repeatable, 'repeatable');
  if (typeof sign !== 'object' || typeof sign?.sign !== 'function') callback(sign, 'sign');
  callback(options.classify, 'classify');
  callback(options.onEvent, 'onEvent');
  callback(options.fetch, 'fetch');
  if (
    clock !== undefined &&
    (typeof clock?.now !== 'function' || typeof clock.sleep !== 'function')
  ) {
    throw misuse('clock', 'must have now() and sleep(ms, signal)');
  }
}

/**
 * Lays a call's options over the client's, and picks out those that are for `fetch`. A drop-in
 * passes on whatever it is given; `send` refuses a name that it does not know.
 */
export function sortOptions(
  client: CallOptions,
  call: SendOptions,
  dropIn: boolean,
  ownFields: ReadonlySet<string> = SEND_FIELDS,
): [options: CallOptions, forFetch: RequestInit | undefined] {
  if (typeof call !== 'object' || call === null) throw misuse('options', 'must be an object');
  let options: Record<string, unknown> | undefined;
  let forFetch: Record<string, unknown> | undefined;
  for (const name in call) {
    const value = call[name as keyof SendOptions];
    if (ownFields.has(name) || value === undefined) continue;
    if (SHARED_FIELDS.has(name)) {
      options ??= { ...client };
      options[name] = value;
    } else if (name === 'store') {
      throw misuse('store', 'belongs to createClient, not to one call');
    } else if (dropIn || FETCH_FIELDS.has(name)) {
      forFetch ??= {};
      forFetch[name] = value;
    } else {
      throw misuse(
        `options.${name}`,
        `is not known; use fetch's, ${OF_ONE_CALL.join(', ')} or one of: ${SHARED.join(', ')}`,
      );
    }
  }
  if (options) checkCallOptions(options);
  callback(call.save, 'save');
  return [options ?? client, forFetch];
}

/** Lays `run`'s options over the client's. */
export function optionsForRun(client: CallOptions, call: RunOptions): CallOptions {
  fields(call, RUN_OPTIONS, 'options');
  const [options] = sortOptions(client, call as SendOptions, false, RUN_FIELDS);
  return options.sign === undefined ? options : { ...options, sign: undefined };
}

/** fetch would refuse a bad option only when called, where it would look like a network fault. */
export function checkFetchOptions(url: string, options: RequestInit): void {
  try {
    new Request(url, options);
  } catch (cause) {
    const message = `has one that fetch refuses, among ${Object.keys(options).join(', ')}`;
    throw misuse('options', message, 'invalid_argument', { cause });
  }
}
