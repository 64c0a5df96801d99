import { computed } from '@preact/signals';
import type { VNode } from 'preact';
import { createSigner, type Signer, VerifyError } from 'retrywise';
import { capture } from '../result.ts';
import { signing, update } from '../state/scenario.ts';
import { Card, Intro } from '../ui/card.tsx';
import { Code } from '../ui/code.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { ErrorNotice, Notice } from '../ui/notice.tsx';
import { MessageForm, SchemeForm } from './forms.tsx';
import { draft, readHeaders, toMessage } from './message.ts';
import { explainMismatch } from './mismatch.ts';
import { partsUsed, schemeFor } from './schemes.ts';
import { SignedString } from './signed-string.tsx';

const secret = computed(() => draft.value.secret);
const currentSigner = computed(() =>
  capture(() => createSigner({ scheme: schemeFor(signing.value), secrets: [secret.value] })),
);

function sign(signer: Signer): {
  headers: string;
  body: string;
  stamped: boolean;
  bytes: Uint8Array;
} {
  const given = toMessage(draft.value);
  const stamped = signer.stamp(given);
  const body = typeof stamped === 'string' ? stamped : new TextDecoder().decode(stamped);
  const message = { ...given, body };
  const lines = Object.entries(signer.sign(message)).map((header) => header.join(': '));
  const bytes = signer.signedBytes(message);
  return { headers: lines.join('\n'), body, stamped: body !== given.body, bytes };
}

function Signature({ signer }: { signer: Signer }): VNode {
  const { value: signed, error } = capture(() => sign(signer));
  if (error) return <ErrorNotice title="This message cannot be signed" error={error} />;
  const { headers, body } = signed;
  return (
    <>
      <Card title="Headers to send" aside={<CopyButton text={headers} label="Copy" />}>
        <Code label="Signature headers">{headers}</Code>
        {signed.stamped && (
          <>
            <h3>Send this body, which now holds the timestamp</h3>
            <Code label="Stamped body">{body}</Code>
          </>
        )}
        <button type="button" onClick={() => update(draft, { mode: 'verify', headers, body })}>
          Verify this message
        </button>
      </Card>
      <SignedString bytes={signed.bytes} />
    </>
  );
}

function Verification({ signer }: { signer: Signer }): VNode {
  const { value: given, error: badInput } = capture(() => toMessage(draft.value));
  if (badInput) return <ErrorNotice title="It cannot be checked" error={badInput} />;
  const message = { ...given, headers: readHeaders(draft.value.headers) };
  const { value: verified, error } = capture(() => signer.verify(message));
  const code = error instanceof VerifyError ? error.code : undefined;
  const explanation = code === 'signature_mismatch' && explainMismatch(signer, message);
  const bytes = capture(() => signer.signedBytes(message)).value;
  return (
    <>
      <Card title="Verdict">
        {error ? (
          <ErrorNotice title={code ? `Refused: ${code}` : 'It cannot be checked'} error={error}>
            {explanation && <p>{explanation}</p>}
          </ErrorNotice>
        ) : (
          <div role="status">
            <Notice title="The signature is genuine" tone="good">
              <p>
                {verified.timestampMs === undefined
                  ? 'This scheme signs no timestamp, so a captured message stays valid.'
                  : `It was signed at ${new Date(verified.timestampMs).toISOString()}, within the tolerance.`}
              </p>
            </Notice>
          </div>
        )}
      </Card>
      {bytes && <SignedString bytes={bytes} />}
    </>
  );
}

export function SignaturesView(): VNode {
  const { value: signer, error } = currentSigner.value;
  const parts = signer && capture(() => partsUsed(signer)).value;
  const Output = draft.value.mode === 'sign' ? Signature : Verification;
  return (
    <>
      <Intro title="Why does this signature fail?">
        Sign a message or verify one, and see the exact string that is signed.
      </Intro>
      <div class="columns halves">
        <div class="stack">
          <SchemeForm />
          <MessageForm parts={parts ?? ['id', 'method', 'url']} />
        </div>
        <div class="stack">
          {error ? (
            <ErrorNotice title="The scheme or secret is not complete" tone="warn" error={error} />
          ) : (
            <Output signer={signer} />
          )}
        </div>
      </div>
    </>
  );
}
