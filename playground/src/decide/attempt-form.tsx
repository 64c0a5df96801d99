import type { VNode } from 'preact';
import { attempt, update } from '../state/scenario.ts';
import { Card } from '../ui/card.tsx';
import { Checkbox, NumberField, SecondsField, Select, TextField } from '../ui/fields.tsx';

const METHODS = ['POST', 'PATCH', 'PUT', 'DELETE', 'GET'].map((name) => [name, name] as const);

export function AttemptForm(): VNode {
  const facts = attempt.value;
  return (
    <Card title="The request" class="attempt">
      <div class="fields">
        <Select
          label="Method"
          value={facts.method}
          choices={METHODS}
          onChange={(method) => update(attempt, { method })}
        />
        <TextField
          label="Path"
          value={facts.path ?? ''}
          placeholder="Optional"
          onChange={(path) => update(attempt, { path: path || undefined })}
        />
        <NumberField
          label="Attempt number"
          value={facts.number}
          min={1}
          max={1000}
          onChange={(number) => update(attempt, { number })}
        />
        <SecondsField
          label="Seconds since first send"
          value={facts.elapsedMs}
          placeholder="Unknown"
          onChange={(elapsedMs) => update(attempt, { elapsedMs })}
        />
      </div>
      <Select<boolean | undefined>
        label="Could an earlier send have taken effect?"
        value={facts.uncertain}
        choices={[
          [undefined, 'Not stated'],
          [false, 'No'],
          [true, 'Yes'],
        ]}
        onChange={(uncertain) => update(attempt, { uncertain })}
      />
      <div>
        <Checkbox
          label="I can look the operation up"
          value={facts.canCheck ?? false}
          onChange={(checked) => update(attempt, { canCheck: checked || undefined })}
        />
        <Checkbox
          label="Running it twice is harmless"
          value={facts.repeatable ?? false}
          onChange={(checked) => update(attempt, { repeatable: checked || undefined })}
        />
        <Checkbox
          label="My sends do not share an idempotency key"
          value={facts.keyed === false}
          onChange={(checked) => update(attempt, { keyed: checked ? false : undefined })}
        />
      </div>
    </Card>
  );
}
