import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { signing, update } from '../state/scenario.ts';
import { Card } from '../ui/card.tsx';
import { Checkbox, Segmented, Select, TextArea, TextField } from '../ui/fields.tsx';
import { type Draft, draft, timeNow } from './message.ts';
import { isIncomplete, type MessagePart, SCHEME_LABELS, SCHEME_NAMES } from './schemes.ts';

const QUESTIONS = [
  ['algorithm', 'Algorithm', ['hmac-sha256']],
  ['encoding', 'Signature encoding', ['hex', 'base64']],
  ['keyEncoding', 'Secret encoding', ['text', 'hex', 'base64']],
  ['timestampUnit', 'Timestamp unit', ['seconds', 'milliseconds', 'rfc3339']],
] as const;

const PART_LABELS: Record<MessagePart, string> = { id: 'Message id', method: 'Method', url: 'URL' };

function SchemeQuestions(): VNode {
  const answers = signing.value;
  return (
    <>
      <p class="hint">
        {SCHEME_LABELS[answers.scheme]}’s guide does not say what is signed, or how. Take these from
        your account’s documentation; nothing is guessed.
      </p>
      <TextField
        label="Template, from {id} {timestamp} {method} {url} {path} {body}"
        value={answers.template}
        onChange={(template) => update(signing, { template })}
      />
      <div class="fields">
        {QUESTIONS.map(([field, label, values]) => (
          <Select<string>
            key={field}
            label={label}
            value={answers[field]}
            choices={[['', 'Choose…'], ...values.map((value) => [value, value] as const)]}
            onChange={(answer) => update(signing, { [field]: answer })}
          />
        ))}
        <TextField
          label="Signature prefix"
          placeholder="None"
          value={answers.signaturePrefix}
          onChange={(signaturePrefix) => update(signing, { signaturePrefix })}
        />
      </div>
    </>
  );
}

export function SchemeForm(): VNode {
  const [isRevealed, setRevealed] = useState(false);
  return (
    <Card title="Scheme and secret">
      <div class="fields roomy">
        <Select
          label="Scheme"
          value={signing.value.scheme}
          choices={SCHEME_NAMES.map((name) => [name, SCHEME_LABELS[name]])}
          onChange={(scheme) => update(signing, { scheme })}
        />
        <TextField
          label="Secret"
          masked={!isRevealed}
          value={draft.value.secret}
          onChange={(secret) => update(draft, { secret })}
        />
      </div>
      <Checkbox label="Show the secret" value={isRevealed} onChange={setRevealed} />
      <p class="hint">It starts as a random example. It is never stored or put in a link.</p>
      {isIncomplete(signing.value.scheme) && <SchemeQuestions />}
    </Card>
  );
}

export function MessageForm({ parts }: { parts: MessagePart[] }): VNode {
  const { mode, body, headers, lineBreak, time } = draft.value;
  // When verifying, the id comes from a header.
  const asked = parts.filter((part) => mode === 'sign' || part !== 'id');
  const modes = (
    <Segmented<Draft['mode']>
      label="Mode"
      value={mode}
      choices={[
        ['sign', 'Sign'],
        ['verify', 'Verify'],
      ]}
      onChange={(chosen) => update(draft, { mode: chosen })}
    />
  );
  return (
    <Card title="The message" aside={modes}>
      {mode === 'verify' && (
        <TextArea
          label="Headers, as received"
          rows={4}
          value={headers}
          onChange={(text) => update(draft, { headers: text })}
        />
      )}
      <TextArea
        label="Raw body"
        rows={4}
        value={body}
        onChange={(text) => update(draft, { body: text })}
      />
      <div class="fields">
        {asked.map((part) => (
          <TextField
            key={part}
            label={PART_LABELS[part]}
            value={draft.value[part]}
            onChange={(text) => update(draft, { [part]: text })}
          />
        ))}
        {body.includes('\n') && (
          <Select<Draft['lineBreak']>
            label="Line breaks in the body"
            value={lineBreak}
            choices={[
              ['\n', 'LF'],
              ['\r\n', 'CRLF'],
            ]}
            onChange={(chosen) => update(draft, { lineBreak: chosen })}
          />
        )}
      </div>
      <div class="field-with-button">
        <TextField
          label={mode === 'sign' ? 'Signed at' : 'Received at'}
          value={time}
          onChange={(text) => update(draft, { time: text })}
        />
        <button type="button" onClick={() => update(draft, { time: timeNow() })}>
          Now
        </button>
      </div>
    </Card>
  );
}
