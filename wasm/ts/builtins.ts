// The built-in policies. They are here, and not in the wasm, so that a bundler can drop those that
// a program does not use.

import adyenText from '#policies/adyen';
import anthropicText from '#policies/anthropic';
import githubText from '#policies/github';
import gocardlessText from '#policies/gocardless';
import httpText from '#policies/http';
import httpIdempotencyKeyText from '#policies/http-idempotency-key';
import mollieText from '#policies/mollie';
import openaiText from '#policies/openai';
import paypalText from '#policies/paypal';
import slackText from '#policies/slack';
import squareText from '#policies/square';
import stripeText from '#policies/stripe';
import weavText from '#policies/weav';
import zayText from '#policies/zay';
import { core } from './engine/core.js';
import { documentText } from './engine/document.js';
import { Rules } from './engine/rules.js';
import { compile, expose, type Policy } from './policy.js';
import type { PolicyDocument } from './types/documents.js';
import type { Schedule } from './webhooks/schedule.js';

/** A built-in extends `http`, or nothing. It is compiled at its first use. */
function builtin(text: string): Policy {
  return expose(new Rules(() => new core.Policy(documentText(text, 'policy'), { http: httpText })));
}

export const weav = /* @__PURE__ */ builtin(weavText) as Policy & { readonly webhooks: Schedule };
/** Any POST may be a payout until it is declared `repeatable`. */
export const zay: Policy = /* @__PURE__ */ builtin(zayText);
/** RFC 9110, for any other API. No idempotency key is assumed. */
export const http: Policy = /* @__PURE__ */ builtin(httpText);
/** `http` with the IETF Idempotency-Key draft. Extend it with the server's `replay.windowMs`. */
export const httpIdempotencyKey: Policy = /* @__PURE__ */ builtin(httpIdempotencyKeyText);
export const stripe: Policy = /* @__PURE__ */ builtin(stripeText);
export const adyen: Policy = /* @__PURE__ */ builtin(adyenText);
export const paypal: Policy = /* @__PURE__ */ builtin(paypalText);
export const square: Policy = /* @__PURE__ */ builtin(squareText);
export const gocardless: Policy = /* @__PURE__ */ builtin(gocardlessText);
export const mollie: Policy = /* @__PURE__ */ builtin(mollieText);
export const slack: Policy = /* @__PURE__ */ builtin(slackText);
export const github: Policy = /* @__PURE__ */ builtin(githubText);
export const openai: Policy = /* @__PURE__ */ builtin(openaiText);
export const anthropic: Policy = /* @__PURE__ */ builtin(anthropicText);

const TEXTS = {
  weav: weavText,
  zay: zayText,
  http: httpText,
  'http-idempotency-key': httpIdempotencyKeyText,
  stripe: stripeText,
  adyen: adyenText,
  paypal: paypalText,
  square: squareText,
  gocardless: gocardlessText,
  mollie: mollieText,
  slack: slackText,
  github: githubText,
  openai: openaiText,
  anthropic: anthropicText,
};

/**
 * A policy from a document, which may extend a built-in.
 *
 * @throws DocumentError whose `problems` lists every mistake.
 */
export function definePolicy(document: PolicyDocument | string | Uint8Array): Policy {
  return expose(compile(document, TEXTS));
}
