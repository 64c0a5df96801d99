import {
  amount,
  choice,
  fields,
  flag,
  limit,
  misuse,
  optionalWhole,
  text,
  whole,
} from './arguments.js';
import {
  type Attempt,
  doubtBits,
  FACT_FIELDS,
  nextAttempt,
  type RequestFacts,
  toAttempt,
} from './attempt.js';
import { type Decision, readRuling } from './decision.js';
import { checked, core } from './engine/core.js';
import { documentText, isWritten } from './engine/document.js';
import { open, put } from './engine/mailbox.js';
import { Rules } from './engine/rules.js';

import { putHeaders } from './headers.js';
import type { PolicyDocument } from './policy-document.js';
import { examinedPart, type ResponseLike, statusCode } from './response.js';
import { type Schedule, scheduleOf } from './webhooks/schedule.js';

/** One provider's retry rules. */
export interface Policy {
  readonly name: string;
  /** The policy as a plain document that stands alone. Each read gives a new copy. */
  readonly document: PolicyDocument;
  /** When the provider resends its webhooks, if the policy says. */
  readonly webhooks: Schedule | undefined;
  /** The first attempt of a request that is about to be sent. Notes the time. */
  begin(request?: RequestFacts): Attempt;
  /** What to do about the response to an attempt, and whether the request took effect. */
  decide(response: ResponseLike, attempt: number | Attempt): Decision;
}

function decide(rules: Rules, response: ResponseLike, given: number | Attempt): Decision {
  const status = statusCode(response);
  const attempt = toAttempt(given);
  const slot = rules.slot();
  const needs = rules.needs(status);
  const reply = response as { headers?: unknown; body?: unknown };
  const body = needs.body ? examinedPart(reply.body) : undefined;
  const path = text(attempt.path, 'attempt.path');
  // Reading the clock is a tenth of the work, so it is left alone when nothing is measured by it.
  const timed = (reply.headers ?? attempt.startedAtMs ?? attempt.elapsedMs) !== undefined;

  open();
  const ascii = put(body) === body?.length && typeof body === 'string' ? body : undefined;
  put(text(attempt.method, 'attempt.method'));
  put(path !== undefined && rules.facts()[4] ? path : undefined);
  putHeaders(reply.headers, needs.headers);
  const words = core.decide(
    slot,
    status,
    whole(attempt.number, 'attempt.number'),
    choice(attempt.keyed, 'attempt.keyed'),
    choice(attempt.repeatable, 'attempt.repeatable'),
    flag(attempt.canCheck, 'attempt.canCheck'),
    doubtBits(attempt),
    amount(attempt.uncertainAfterMs, 'attempt.uncertainAfterMs'),
    Math.ceil(amount(attempt.elapsedMs, 'attempt.elapsedMs')),
    amount(attempt.startedAtMs, 'attempt.startedAtMs'),
    amount(attempt.sentAfterMs, 'attempt.sentAfterMs'),
    amount(attempt.lastDelayMs, 'attempt.lastDelayMs'),
    optionalWhole(attempt.maxAttempts, 'attempt.maxAttempts'),
    limit(attempt.maxWaitMs, 'attempt.maxWaitMs'),
    attempt.nowMs === undefined && timed ? Date.now() : amount(attempt.nowMs, 'attempt.nowMs'),
    attempt.random === undefined ? Math.random() : amount(attempt.random, 'attempt.random'),
  );
  const decision = readRuling(checked(words), rules.wordings, ascii) as Decision;
  decision.next = nextAttempt(attempt);
  return decision;
}

function begin(rules: Rules, request: RequestFacts): Attempt {
  fields(request, FACT_FIELDS, 'request');
  const { nowMs = Date.now(), ...facts } = request;
  const attempt: Attempt = { number: 1, ...facts, startedAtMs: amount(nowMs, 'request.nowMs') };
  // Deciding once checks every field now, before the request is sent.
  decide(rules, { error: 'unsent' }, attempt);
  // Doubt from before this call is of unknown age, so no time can be vouched for.
  if (attempt.uncertain) delete attempt.startedAtMs;
  return attempt;
}

const compiled = new WeakMap<object, Rules>();

function expose(rules: Rules): Policy {
  let webhooks: Schedule | undefined;
  const policy: Policy = {
    get name() {
      return rules.facts()[0];
    },
    get document() {
      const slot = rules.slot();
      return JSON.parse(core.policy_document(slot));
    },
    get webhooks() {
      if (rules.facts()[5]) webhooks ??= scheduleOf(rules);
      return webhooks;
    },
    begin: (request = {}) => begin(rules, request),
    decide: (response, attempt) => decide(rules, response, attempt),
  };
  compiled.set(policy, rules);
  return Object.freeze(policy);
}

/**
 * A policy from a document, which may extend a built-in.
 *
 * @throws DocumentError whose `problems` lists every mistake.
 */
export function definePolicy(document: PolicyDocument | string | Uint8Array): Policy {
  const rules = new Rules(documentText(document, 'policy'), false, isWritten(document));
  rules.slot();
  return expose(rules);
}

export function builtin(name: string): Policy {
  return expose(new Rules(name, true));
}

/** A policy from another copy of the package is known by its document. */
export function rulesOf(policy: Policy): Rules {
  if (typeof policy?.decide !== 'function') {
    throw misuse('policy', 'must be a policy, such as weav, zay, http or one from definePolicy');
  }
  return compiled.get(policy) ?? rulesOf(definePolicy(policy.document));
}
