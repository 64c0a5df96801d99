import { batch } from '@preact/signals';
import { formatJson } from '../format.ts';
import { PROVIDERS } from '../providers.ts';
import { modelText } from '../state/model.ts';
import { view } from '../state/navigation.ts';
import * as state from '../state/scenario.ts';
import { draftOf, openDocuments, policy, slot } from '../state/workspace.ts';
import { type LinkContent, pack, unpack } from './format.ts';
import { shareablePath, shareableResponse } from './redact.ts';

export function makeLink(): { url: string; response: string } {
  const text = draftOf('policy');
  const attempt = state.attempt.value;
  const response = shareableResponse(state.responseText.value, policy.value.value, attempt);
  const packed = pack({
    version: 1,
    policy: text === undefined ? { builtin: slot.value } : { text },
    // An edited policy may have been renamed, and could not find its model again.
    model: text === undefined ? draftOf('model') : modelText.value,
    scenario: {
      response,
      attempt: { ...attempt, path: shareablePath(attempt.path, policy.value.value) },
      client: state.client.value,
      faults: state.faults.value,
      search: state.search.value,
      simulation: state.simulation.value,
      outage: state.outage.value,
      signing: state.signing.value,
    },
  });
  return { url: `${location.origin}${location.pathname}#${view.value}/${packed}`, response };
}

function textOf(shared: LinkContent['policy']): string {
  if ('text' in shared) return shared.text;
  const provider = PROVIDERS.get(shared.builtin);
  if (!provider) throw new Error('It names a provider that this playground does not have.');
  return formatJson(provider.policy.document);
}

/** Changes nothing unless the whole link can be read. */
export function openLink(packed: string): void {
  const { policy, model, scenario } = unpack(packed);
  const text = textOf(policy);
  batch(() => {
    openDocuments('Shared', text, model);
    state.responseText.value = scenario.response;
    state.attempt.value = scenario.attempt;
    state.client.value = scenario.client;
    state.faults.value = scenario.faults;
    state.search.value = scenario.search;
    state.simulation.value = scenario.simulation;
    state.outage.value = scenario.outage;
    state.signing.value = scenario.signing;
  });
}
