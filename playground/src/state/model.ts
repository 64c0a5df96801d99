import { computed } from '@preact/signals';
import { builtinModel, type Model, modelNames, trace } from 'retrywise/testing';
import { formatJson } from '../format.ts';
import { capture, type Result } from '../result.ts';
import { draftOf, policy, slot } from './workspace.ts';

/** Undefined if the provider has no built-in model and none has been written. */
export const modelText = computed((): string | undefined => {
  const draft = draftOf('model');
  if (draft !== undefined) return draft;
  const wanted = [slot.value, policy.value.value?.name];
  const name = wanted.map((want) => modelNames.find((known) => known === want)).find(Boolean);
  return name && formatJson(builtinModel(name));
});

export const model = computed((): Result<Model> | undefined => {
  const text = modelText.value;
  if (text === undefined) return undefined;
  return capture(() => {
    const parsed: Model = JSON.parse(text);
    if (typeof parsed !== 'object') throw new TypeError('A model is a JSON object.');
    // A model is checked only when it is run.
    trace({ extends: 'http' }, { model: parsed, check: false, faults: [] });
    return parsed;
  });
});
