import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import schema from 'retrywise/policy.schema.json' with { type: 'json' };
import { formatJson } from '../format.ts';
import { PROVIDERS } from '../providers.ts';
import { model, modelText } from '../state/model.ts';
import {
  type DocumentKind,
  discardSlot,
  draftOf,
  openDocuments,
  policy,
  policyText,
  saveDraft,
  slot,
} from '../state/workspace.ts';
import { MissingModel } from '../timeline/setup.tsx';
import { Card } from '../ui/card.tsx';
import { Segmented } from '../ui/fields.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { completeFrom } from './completion.ts';
import { Editor } from './editor.tsx';
import { download, readDocument } from './files.ts';

const NEW_POLICY = formatJson({ extends: 'http', name: 'my-provider', maxAttempts: 4, rules: [] });
const completion = completeFrom(schema);
const shown = signal<DocumentKind>('policy');

function show(kind: DocumentKind): void {
  shown.value = kind;
}

function startPolicy(): void {
  openDocuments('New', NEW_POLICY);
  show('policy');
}

function importText(text: string): void {
  if (shown.value === 'policy') openDocuments('Imported', text);
  else if (draftOf('model') === undefined || confirm('Replace your model with this file?')) {
    saveDraft('model', text);
  }
}

function discard(): void {
  if (confirm('Discard your changes to this policy and its model?')) discardSlot();
}

function Toolbar(): VNode {
  const picker = useRef<HTMLInputElement>(null);
  const [importError, setImportError] = useState<Error | undefined>(undefined);
  const text = shown.value === 'policy' ? policyText.value : modelText.value;
  const fileName = `${policy.value.value?.name ?? 'draft'}.${shown.value}.json`;

  async function importFile(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    if (!file) return;
    setImportError(undefined);
    await readDocument(file).then(importText, setImportError);
    // Otherwise, choosing the same file again would do nothing.
    input.value = '';
  }
  return (
    <>
      <div class="row">
        <button type="button" onClick={startPolicy}>
          New
        </button>
        <button type="button" onClick={() => picker.current?.click()}>
          Import
        </button>
        <button type="button" disabled={!text} onClick={() => text && download(fileName, text)}>
          Download
        </button>
        <button
          type="button"
          disabled={(draftOf('policy') ?? draftOf('model')) === undefined}
          onClick={discard}
        >
          {PROVIDERS.has(slot.value) ? 'Reset' : 'Delete'}
        </button>
        <input
          ref={picker}
          hidden
          type="file"
          accept=".json,application/json"
          onChange={(event) => importFile(event.currentTarget)}
        />
      </div>
      {importError && <ErrorNotice title="The file was not imported" error={importError} />}
    </>
  );
}

function PolicyEditor(): VNode {
  return (
    <>
      <Editor
        label="Policy document"
        text={policyText.value}
        error={policy.value.error}
        completion={completion}
        onChange={(text) => saveDraft('policy', text)}
      />
      <p class="hint">
        What your client believes about the provider. Ctrl+Space completes. Edits stay in this
        browser.
      </p>
    </>
  );
}

function ModelEditor(): VNode {
  if (modelText.value === undefined) return <MissingModel />;
  return (
    <>
      <Editor
        label="Model document"
        text={modelText.value}
        error={model.value?.error}
        onChange={(text) => text !== modelText.value && saveDraft('model', text)}
      />
      <p class="hint">
        What the provider really does. Write it from the provider’s pages, not from the policy.
      </p>
    </>
  );
}

export function Documents(): VNode {
  const Shown = shown.value === 'policy' ? PolicyEditor : ModelEditor;
  const chooser = (
    <Segmented<DocumentKind>
      label="Document"
      value={shown.value}
      choices={[
        ['policy', 'Policy'],
        ['model', 'Model'],
      ]}
      onChange={show}
    />
  );
  return (
    <Card title="Documents" class="documents" aside={chooser}>
      <Toolbar />
      <Shown key={slot.value} />
    </Card>
  );
}
