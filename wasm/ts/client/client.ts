import { fields, misuse } from '../arguments.js';
import { limits } from '../engine/core.js';
import { compile, rulesOf } from '../policy.js';
import { createOperations } from '../records/operations.js';
import { checkStore } from '../records/rows.js';
import { FunctionCall } from '../run/function-call.js';
import { subjectOf } from '../run/subject.js';
import { LONGEST_TIMER_MS } from '../waiting.js';
import { isOneSend } from './exchange.js';
import { FetchCall } from './fetch-call.js';
import { Holds } from './holds.js';
import type { Shared } from './operation.js';
import {
  CLIENT_FIELDS,
  checkCallOptions,
  checkFetchOptions,
  optionsForRun,
  sortOptions,
} from './options.js';
import { prepare, readPending, withRequestOptions } from './request.js';
import { createCoreClient } from './settings.js';
import type {
  Client,
  ClientOptions,
  ClientWithoutCheck,
  OutgoingRequest,
  RunContext,
  RunOptions,
  SendOptions,
} from './types.js';

/** The URL has no credentials, and any `?` or `#` in its path is escaped. */
function originAndPath({ url }: OutgoingRequest): string {
  return url.slice(0, url.search(/[?#]|$/));
}

function share(options: ClientOptions): Shared {
  fields(options, CLIENT_FIELDS, 'options');
  checkCallOptions(options);
  const { policy, backoff, pacing = true } = options;
  const store = options.store === undefined ? undefined : checkStore(options.store);
  let rules = rulesOf(policy);
  if (backoff !== undefined) {
    if (typeof backoff !== 'object' || backoff === null)
      throw misuse('backoff', 'must be an object');
    const { document } = policy;
    rules = compile({ ...document, backoff: { ...document.backoff, ...backoff } });
  }
  const client = createCoreClient(rules, options);
  const named = typeof pacing === 'object' ? pacing.resource : undefined;
  return {
    rules,
    client,
    options: { ...options },
    leaders: new Map(),
    holds: new Holds(client),
    store,
    resource: pacing ? (named ?? originAndPath) : undefined,
  };
}

/** A client whose calls follow `policy`, and share one retry budget. */
export function createClient(
  options: ClientOptions & { check?: false | undefined },
): ClientWithoutCheck;
export function createClient<Found>(options: ClientOptions<Found>): Client<Found>;
export function createClient(clientOptions: ClientOptions): Client {
  const shared = share(clientOptions);
  const fetchBeneath = shared.options.fetch ?? globalThis.fetch;

  function start(input: unknown, init: SendOptions, dropIn: boolean): Promise<unknown> {
    const [options, given] = sortOptions(shared.options, init, dropIn);
    const forFetch = withRequestOptions(input, given);
    const maxBytes = options.maxRequestBytes ?? limits.body;
    const prepared = prepare(input, init, maxBytes);
    if (forFetch) checkFetchOptions(prepared.request.url, forFetch);
    const begin = (): Promise<unknown> =>
      new FetchCall(shared, prepared, options, init, forFetch, dropIn).run();
    if (!prepared.pending) return begin();
    const timeoutMs = Math.min(options.timeoutMs ?? shared.rules.facts.timeoutMs, LONGEST_TIMER_MS);
    return readPending(prepared, maxBytes, timeoutMs).then(() => {
      if (prepared.pending && (init.resume || init.id)) {
        throw misuse(
          'body',
          'was still unread at the abort, so it cannot be matched to the id or state',
        );
      }
      return begin();
    });
  }

  /** Not `async`, which would add a promise to every call. */
  function call(input: unknown, init: SendOptions, dropIn: boolean): Promise<unknown> {
    try {
      return start(input, init, dropIn);
    } catch (misused) {
      return Promise.reject(misused);
    }
  }

  function run(work: (context: RunContext) => unknown, init: RunOptions = {}): Promise<never> {
    try {
      if (typeof work !== 'function')
        throw misuse('work', 'must be a function, and not its promise');
      const options = optionsForRun(shared.options, init);
      const subject = subjectOf(init, options.maxRequestBytes ?? limits.body);
      return new FunctionCall(shared, subject, options, init, work).run() as Promise<never>;
    } catch (misused) {
      return Promise.reject(misused);
    }
  }

  return {
    run,
    send: (input: unknown, init?: SendOptions) => call(input, init ?? {}, false) as Promise<never>,
    fetch: (input, init) =>
      isOneSend(init)
        ? fetchBeneath(input as string, init)
        : (call(input, init ?? {}, true) as Promise<Response>),
    operations: createOperations(shared.store, shared.options.clock),
    breakerState: () => shared.client.breakerState(),
  };
}
