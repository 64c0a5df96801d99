// Each built-in, and each policy that was added, has a slot that keeps its own edits.
import { batch, computed, signal } from '@preact/signals';
import { definePolicy } from 'retrywise';
import { formatJson } from '../format.ts';
import { PROVIDERS } from '../providers.ts';
import { capture } from '../result.ts';
import { readGroup, store } from './storage.ts';

export type DocumentKind = 'policy' | 'model';

const FIRST_SLOT = 'zay';
const drafts = { policy: signal(readGroup('policy')), model: signal(readGroup('model')) };

export const addedSlots = computed(() =>
  [...drafts.policy.value.keys()].filter((name) => !PROVIDERS.has(name)).sort(),
);

function lastSlot(): string {
  const name = readGroup('choice').get('slot') ?? FIRST_SLOT;
  return PROVIDERS.has(name) || addedSlots.value.includes(name) ? name : FIRST_SLOT;
}

export const slot = signal(lastSlot());

function originalText(name: string): string | undefined {
  const provider = PROVIDERS.get(name);
  return provider && formatJson(provider.policy.document);
}

export function draftOf(kind: DocumentKind, name: string = slot.value): string | undefined {
  return drafts[kind].value.get(name);
}

export const policyText = computed(() => draftOf('policy') ?? originalText(slot.value) ?? '');
export const policy = computed(() => capture(() => definePolicy(policyText.value)));

export function chooseSlot(name: string): void {
  slot.value = name;
  store('choice', 'slot', name);
}

/** Undefined drops the draft. */
export function saveDraft(kind: DocumentKind, text: string | undefined): void {
  const name = slot.value;
  const draft = kind === 'policy' && text === originalText(name) ? undefined : text;
  const next = new Map(drafts[kind].value);
  if (draft === undefined) next.delete(name);
  else next.set(name, draft);
  drafts[kind].value = next;
  store(kind, name, draft);
}

function freeSlot(label: string): string {
  const taken = new Set([...addedSlots.value, ...readGroup('policy').keys()]);
  let number = 1;
  while (taken.has(`${label} ${number}`)) number += 1;
  return `${label} ${number}`;
}

/** Opens documents from outside without replacing any edit: in a slot that has them, or a new one. */
export function openDocuments(label: string, text: string, modelText?: string): void {
  const holder = [...PROVIDERS.keys(), ...addedSlots.value].find(
    (name) =>
      (draftOf('policy', name) ?? originalText(name)) === text &&
      draftOf('model', name) === modelText,
  );
  batch(() => {
    chooseSlot(holder ?? freeSlot(label));
    saveDraft('policy', text);
    saveDraft('model', modelText);
  });
}

/** Puts a built-in back as it was, or removes an added policy. */
export function discardSlot(): void {
  batch(() => {
    saveDraft('policy', undefined);
    saveDraft('model', undefined);
    if (!PROVIDERS.has(slot.value)) chooseSlot(FIRST_SLOT);
  });
}
