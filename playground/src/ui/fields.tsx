import type { ComponentChildren, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';

interface FieldProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface ChoiceProps<Value> extends FieldProps<Value> {
  choices: readonly (readonly [value: Value, label: string])[];
}

/** Spelling services and form history would each take a copy of what is typed. */
const VERBATIM = { spellcheck: false, autocomplete: 'off', autocapitalize: 'off' } as const;

function Field(props: { id: string; label: string; children: ComponentChildren }): VNode {
  return (
    <div class="field">
      <label for={props.id}>{props.label}</label>
      {props.children}
    </div>
  );
}

export function TextField(
  props: FieldProps<string> & { placeholder?: string; masked?: boolean },
): VNode {
  const id = useId();
  return (
    <Field id={id} label={props.label}>
      <input
        {...VERBATIM}
        id={id}
        class={props.masked ? 'mono masked' : 'mono'}
        value={props.value}
        placeholder={props.placeholder}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </Field>
  );
}

export function TextArea(props: FieldProps<string> & { rows: number }): VNode {
  const id = useId();
  return (
    <Field id={id} label={props.label}>
      <textarea
        {...VERBATIM}
        id={id}
        rows={props.rows}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </Field>
  );
}

interface NumberProps extends Omit<FieldProps<number>, 'value'> {
  value: number | undefined;
  min?: number;
  max?: number;
  step?: number | 'any';
  placeholder?: string;
  /** Given if the field may be left empty. */
  onClear?: () => void;
}

/** Holds half-typed text, and reports only a number that is in range. */
export function NumberField({ label, value, onChange, onClear, ...limits }: NumberProps): VNode {
  const id = useId();
  const [typed, setTyped] = useState<{ text: string; complaint: string } | undefined>(undefined);
  function read(input: HTMLInputElement): void {
    setTyped({ text: input.value, complaint: input.validationMessage });
    if (!input.validity.valid) return;
    if (input.value === '') onClear?.();
    else onChange(input.valueAsNumber);
  }
  return (
    <Field id={id} label={label}>
      <input
        min={0}
        {...limits}
        id={id}
        type="number"
        required={!onClear}
        value={typed?.text ?? value ?? ''}
        aria-invalid={Boolean(typed?.complaint)}
        aria-describedby={typed?.complaint ? `${id}-complaint` : undefined}
        onInput={(event) => read(event.currentTarget)}
        onBlur={() => setTyped(undefined)}
      />
      {typed?.complaint && (
        <small id={`${id}-complaint`} class="complaint">
          {typed.complaint}
        </small>
      )}
    </Field>
  );
}

/** Shows seconds, and speaks whole milliseconds. */
export function SecondsField(
  props: FieldProps<number | undefined> & { placeholder: string },
): VNode {
  return (
    <NumberField
      {...props}
      step="any"
      max={1e9}
      value={props.value === undefined ? undefined : props.value / 1000}
      onChange={(seconds) => props.onChange(Math.round(seconds * 1000))}
      onClear={() => props.onChange(undefined)}
    />
  );
}

export function Select<Value>({ label, value, choices, onChange }: ChoiceProps<Value>): VNode {
  const id = useId();
  const known = choices.some(([choice]) => choice === value);
  const shown = known ? choices : [...choices, [value, String(value)] as const];
  return (
    <Field id={id} label={label}>
      <select
        id={id}
        value={String(value)}
        onChange={(event) => {
          const chosen = shown[event.currentTarget.selectedIndex];
          if (chosen) onChange(chosen[0]);
        }}
      >
        {shown.map(([choice, text]) => (
          <option key={String(choice)} value={String(choice)}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox({ label, value, onChange }: FieldProps<boolean>): VNode {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

export function Segmented<Value>({ label, value, choices, onChange }: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {choices.map(([choice, text]) => (
        <label key={text}>
          <input
            type="radio"
            name={name}
            checked={choice === value}
            onChange={() => onChange(choice)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}
