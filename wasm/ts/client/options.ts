import { amount, callback, fields, limit, misuse, optionalWhole } from '../arguments.js';
import { core } from '../engine/core.js';
import { documentText } from '../engine/document.js';
import type { Rules } from '../engine/rules.js';
import { fromCore } from '../errors.js';
import type { Governor } from '../generated/core.js';
import type { CallOptions, ClientOptions, SendOptions } from './types.js';

const SHARED = [
  'maxAttempts',
  'timeoutMs',
  'deadlineMs',
  'maxWaitMs',
  'maxRequestBytes',
  'maxResponseBytes',
  'check',
  'repeatable',
  'sign',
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
]);
const CALL_FIELDS = new Set([
  'method',
  'headers',
  'body',
  'signal',
  'redirect',
  'duplex',
  'key',
  'uncertain',
  'save',
  'resume',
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

export function checkCallOptions(options: CallOptions): void {
  for (const name of ['maxAttempts', 'timeoutMs'] as const) {
    if (limit(options[name], name) < 1) throw misuse(name, 'must be 1 or more');
  }
  optionalWhole(options.maxAttempts, 'maxAttempts');
  for (const name of ['deadlineMs', 'maxWaitMs', 'maxRequestBytes', 'maxResponseBytes'] as const) {
    limit(options[name], name);
  }
  const { check, repeatable, sign, clock } = options;
  if (check !== false) callback(check, 'check');
  if (typeof repeatable !== 'boolean') callback(repeatable, 'repeatable');
  if (typeof sign !== 'object' || typeof sign?.sign !== 'function') callback(sign, 'sign');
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
): [options: CallOptions, forFetch: RequestInit | undefined] {
  if (typeof call !== 'object' || call === null) throw misuse('options', 'must be an object');
  let options: Record<string, unknown> | undefined;
  let forFetch: Record<string, unknown> | undefined;
  for (const name in call) {
    const value = call[name as keyof SendOptions];
    if (CALL_FIELDS.has(name) || value === undefined) continue;
    if (SHARED_FIELDS.has(name)) {
      options ??= { ...client };
      options[name] = value;
    } else if (dropIn || FETCH_FIELDS.has(name)) {
      forFetch ??= {};
      forFetch[name] = value;
    } else {
      throw misuse(
        `options.${name}`,
        `is not known; use fetch's, key, uncertain, save, resume or one of: ${SHARED.join(', ')}`,
      );
    }
  }
  if (options) checkCallOptions(options);
  callback(call.save, 'save');
  return [options ?? client, forFetch];
}

/** fetch would refuse a bad option only when called, where it would look like a network fault. */
export function checkFetchOptions(url: string, options: RequestInit): void {
  try {
    new Request(url, options);
  } catch (cause) {
    throw new TypeError(
      `options has one that fetch refuses, among ${Object.keys(options).join(', ')}`,
      { cause },
    );
  }
}

function settings<T extends object>(
  option: boolean | T | undefined,
  field: string,
  known: string[],
): Partial<T> {
  if (option === undefined || typeof option === 'boolean') return {};
  fields(option, new Set(known), field);
  return option;
}

export function createGovernor(rules: Rules, options: ClientOptions): Governor {
  const budget = settings(options.budget, 'budget', ['ratio', 'reserve', 'refillPerSecond']);
  const breaker = settings(options.breaker, 'breaker', ['failures', 'openMs', 'state']);
  const pacing = settings(options.pacing, 'pacing', ['limit', 'perMs', 'resource']);
  callback(pacing.resource, 'pacing.resource');
  const slot = rules.slot();
  try {
    return new core.Governor(
      slot,
      options.budget !== false,
      amount(budget.ratio, 'budget.ratio'),
      amount(budget.reserve, 'budget.reserve'),
      amount(budget.refillPerSecond, 'budget.refillPerSecond'),
      Boolean(options.breaker),
      optionalWhole(breaker.failures, 'breaker.failures'),
      amount(breaker.openMs, 'breaker.openMs'),
      breaker.state === undefined ? undefined : documentText(breaker.state, 'breaker.state'),
      Boolean(options.pacing),
      optionalWhole(pacing.limit, 'pacing.limit'),
      amount(pacing.perMs, 'pacing.perMs'),
    );
  } catch (thrown) {
    throw fromCore(thrown);
  }
}
