// One decision for a hand-written loop. The other side is `wasm/src/attempt.rs`.
import {
  flag,
  limit,
  optionalAmount,
  optionalFlag,
  optionalWhole,
  text,
  whole,
} from './arguments.js';
import { type Attempt, checkAttempt } from './attempt.js';
import type { Payload } from './bytes.js';
import type { Decision } from './decision.js';
import type { Rules } from './engine/rules.js';
import { headerLines } from './headers.js';
import { endingOf, examinedPart, isSuccess, type ResponseLike } from './response.js';

type Reply = { headers?: unknown; body?: unknown };

export function decide(rules: Rules, response: ResponseLike, attempt: number | Attempt): Decision {
  return typeof attempt === 'number'
    ? decideNumbered(rules, response, attempt)
    : decideStated(rules, response, attempt);
}

/** The part of the body that the decision can depend on, if any. */
function bodyToExamine(
  rules: Rules,
  reply: Reply,
  status: number | undefined,
  method?: string,
  path?: string,
): Payload | undefined {
  const isRead =
    rules.needs(status).body && (!isSuccess(status) || rules.examinesSuccess(method, path));
  return (isRead && examinedPart(reply.body, status)) || undefined;
}

function headersToExamine(
  rules: Rules,
  headers: unknown,
  status: number | undefined,
): string | undefined {
  if (headers === undefined) return undefined;
  return headerLines(headers, rules.needs(status).headers) || undefined;
}

function decideNumbered(rules: Rules, response: ResponseLike, given: number): Decision {
  const { status, failure } = endingOf(response);
  const number = whole(given, 'attempt.number');
  const { headers } = response as Reply;
  const lines = headersToExamine(rules, headers, status);
  const body = bodyToExamine(rules, response as Reply, status);
  // Only a header can need the clock, and reading it is a tenth of the work.
  const nowMs = headers === undefined || headers === null ? undefined : Date.now();
  const random = Math.random();
  return rules.handle().decideNumbered(status, failure, lines, body, number, nowMs, random);
}

function decideStated(rules: Rules, response: ResponseLike, attempt: Attempt): Decision {
  // Each of the caller's values is read once, and all of them before the handle is taken.
  const { status, failure } = endingOf(response);
  checkAttempt(attempt);
  const number = whole(attempt.number, 'attempt.number');
  const method = text(attempt.method, 'attempt.method');
  const path = text(attempt.path, 'attempt.path');
  const keyed = optionalFlag(attempt.keyed, 'attempt.keyed');
  const repeatable = optionalFlag(attempt.repeatable, 'attempt.repeatable');
  const canCheck = optionalFlag(attempt.canCheck, 'attempt.canCheck');
  const uncertain = optionalFlag(attempt.uncertain, 'attempt.uncertain');
  const running = flag(attempt.running, 'attempt.running');
  const unreplayed = flag(attempt.unreplayed, 'attempt.unreplayed');
  const applied = flag(attempt.applied, 'attempt.applied');
  const uncertainAfterMs = optionalAmount(attempt.uncertainAfterMs, 'attempt.uncertainAfterMs');
  const unsettledSend = optionalWhole(attempt.unsettledSend, 'attempt.unsettledSend');
  const settlesAfterMs = optionalAmount(attempt.settlesAfterMs, 'attempt.settlesAfterMs');
  const elapsedMs = optionalAmount(attempt.elapsedMs, 'attempt.elapsedMs');
  const startedAtMs = optionalAmount(attempt.startedAtMs, 'attempt.startedAtMs');
  const sentAfterMs = optionalAmount(attempt.sentAfterMs, 'attempt.sentAfterMs');
  const lastDelayMs = optionalAmount(attempt.lastDelayMs, 'attempt.lastDelayMs');
  const maxAttempts = optionalWhole(attempt.maxAttempts, 'attempt.maxAttempts');
  const maxWaitMs = limit(attempt.maxWaitMs, 'attempt.maxWaitMs');
  const timeoutMs = limit(attempt.timeoutMs, 'attempt.timeoutMs');
  const settleMs = limit(attempt.settleMs, 'attempt.settleMs');
  const random = optionalAmount(attempt.random, 'attempt.random') ?? Math.random();

  const { headers } = response as Reply;
  const lines = headersToExamine(rules, headers, status);
  const body = bodyToExamine(rules, response as Reply, status, method, path);
  const isTimed = (headers ?? startedAtMs ?? elapsedMs) !== undefined;
  const nowMs =
    optionalAmount(attempt.nowMs, 'attempt.nowMs') ?? (isTimed ? Date.now() : undefined);

  const decision = rules
    .handle()
    .decide(
      status,
      failure,
      lines,
      body,
      number,
      method,
      path !== undefined && rules.facts.readsPath ? path : undefined,
      keyed,
      repeatable,
      canCheck ?? false,
      uncertain,
      running,
      unreplayed,
      applied,
      uncertainAfterMs ?? 0,
      unsettledSend ?? 0,
      settlesAfterMs,
      elapsedMs,
      startedAtMs,
      sentAfterMs ?? 0,
      lastDelayMs ?? 0,
      maxAttempts,
      maxWaitMs,
      timeoutMs,
      settleMs,
      nowMs,
      random,
    );

  const { next } = decision;
  if (method !== undefined) next.method = method;
  if (path !== undefined) next.path = path;
  if (keyed !== undefined) next.keyed = keyed;
  if (repeatable !== undefined) next.repeatable = repeatable;
  if (canCheck !== undefined) next.canCheck = canCheck;
  if (maxAttempts !== undefined) next.maxAttempts = maxAttempts;
  if (maxWaitMs !== undefined) next.maxWaitMs = maxWaitMs;
  if (timeoutMs !== undefined) next.timeoutMs = timeoutMs;
  if (settleMs !== undefined) next.settleMs = settleMs;
  return decision;
}
