import { amount, fields, misuse } from './arguments.js';
import { type Attempt, FACT_FIELDS, type RequestFacts } from './attempt.js';
import { decide } from './decide.js';
import type { Decision } from './decision.js';
import { core } from './engine/core.js';
import { documentText } from './engine/document.js';
import { Rules } from './engine/rules.js';
import type { ResponseLike } from './response.js';
import type { PolicyDocument } from './types/documents.js';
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

/** @internal */
export function expose(rules: Rules): Policy {
  let webhooks: Schedule | undefined;
  const policy: Policy = {
    get name() {
      return rules.facts.name;
    },
    get document() {
      return JSON.parse(rules.handle().document());
    },
    get webhooks() {
      if (rules.facts.hasWebhooks) webhooks ??= scheduleOf(rules);
      return webhooks;
    },
    begin: (request = {}) => begin(rules, request),
    decide: (response, attempt) => decide(rules, response, attempt),
  };
  compiled.set(policy, rules);
  return Object.freeze(policy);
}

/** `builtins` are the texts that `document` may extend. @internal */
export function compile(document: unknown, builtins: Record<string, string> = {}): Rules {
  const text = documentText(document, 'policy');
  const rules = new Rules(() => new core.Policy(text, builtins));
  // Compiling now reports any mistake here, and not at the first use.
  rules.handle();
  return rules;
}

/** A policy from another copy of the package is known by its document. @internal */
export function rulesOf(policy: Policy): Rules {
  if (typeof policy?.decide !== 'function') {
    throw misuse('policy', 'must be a policy, such as weav, zay, http or one from definePolicy');
  }
  return compiled.get(policy) ?? compile(policy.document);
}
