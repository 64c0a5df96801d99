// Pasted text can hold credentials anywhere, so what leaves the page is rebuilt from an allow-list.
import type { Attempt, Policy, PolicyDocument } from 'retrywise';
import { bodyFor, writeResponse } from '../decide/examples.ts';
import { type Header, type PastedResponse, readPaste } from '../decide/paste.ts';
import { capture } from '../result.ts';

/** Refused even if a policy reads them. */
const CREDENTIAL = /auth|cookie|session|secret|signature|password|credential|api-?key|token$/;

export function headersRead(headers: Header[], document: PolicyDocument): Header[] {
  const read = [
    'date',
    'retry-after',
    document.replay?.header,
    ...(document.waits ?? []).flatMap((wait) => [wait.header, wait.when?.name]),
    ...(document.rules ?? []).flatMap((rule) => rule.when?.headers?.map(({ name }) => name) ?? []),
  ].map((name) => name?.toLowerCase());
  return headers.filter(([name]) => read.includes(name) && !CREDENTIAL.test(name));
}

/** Error bodies echo keys and customers' details, so only what the matching rule tests is kept. */
function redact(response: PastedResponse, policy: Policy, attempt: Attempt): PastedResponse {
  if ('error' in response) return response;
  const { document } = policy;
  const matched = capture(() => policy.decide(response, attempt).rule).value;
  const tests = document.rules?.find(({ id }) => id === matched)?.when?.body ?? [];
  const headers = headersRead(response.headers, document);
  return { status: response.status, headers, body: bodyFor(tests) };
}

/** Empty if the text cannot be read, or there is no policy to say which parts matter. */
export function shareableResponse(
  text: string,
  policy: Policy | undefined,
  attempt: Attempt,
): string {
  const paste = capture(() => readPaste(text)).value;
  return paste && policy ? writeResponse(redact(paste.response, policy, attempt)) : '';
}

/** A path can be a credential too, so it is shared only where it can change the decision. */
export function shareablePath(
  path: string | undefined,
  policy: Policy | undefined,
): string | undefined {
  const { key, replay, rules } = policy?.document ?? {};
  const isRead = key?.paths || replay?.byPath || rules?.some(({ when }) => when?.path);
  return isRead ? barePath(path) : undefined;
}

/** Without a query, a fragment or a URL's user and password. */
export function barePath(path: string | undefined): string | undefined {
  return path?.replace(/^\w+:\/\/[^/]*/, '').replace(/[?#].*/s, '') || undefined;
}
