// Reads the caller's options into the lists that the core takes. Their names and types are generated.
import {
  callback,
  fields,
  limit,
  optionalAmount,
  optionalFlag,
  optionalWhole,
  text,
} from '../arguments.js';
import { core } from '../engine/core.js';
import { documentText } from '../engine/document.js';
import type { Rules } from '../engine/rules.js';
import type { Client } from '../generated/core.js';
import { FIELDS } from '../types/settings.js';
import type { ClientOptions } from './types.js';

/** An option that was given. */
export interface Setting {
  name: string;
  value: number | boolean | string;
}

type Check = (value: unknown, field: string) => Setting['value'] | undefined;

const CHECKS = {
  integer: optionalWhole,
  number: optionalAmount,
  boolean: optionalFlag,
  string: text,
};

/** Options that the core reads into one struct. */
class Group {
  readonly names: string[];
  #fields: { name: string; field: string; check: Check }[];

  /** `prefix` goes before each name in an error. */
  constructor(types: Record<string, keyof typeof CHECKS>, prefix = '', checks = CHECKS) {
    this.names = Object.keys(types);
    this.#fields = Object.entries(types).map(([name, type]) => ({
      name,
      field: prefix + name,
      check: checks[type],
    }));
  }

  /** Those that are given, after any in `settings`. Undefined if there are none. */
  read(options: object, settings?: Setting[]): Setting[] | undefined {
    for (const { name, field, check } of this.#fields) {
      const value = check((options as Record<string, unknown>)[name], field);
      if (value === undefined) continue;
      settings ??= [];
      settings.push({ name, value });
    }
    return settings;
  }
}

export const LIMITS = new Group(FIELDS.Limits, '', { ...CHECKS, number: limit });
export const CALL_SETTINGS = new Group(FIELDS.CallSettings);
const PROTECTIONS = {
  budget: new Group(FIELDS.BudgetSettings, 'budget.'),
  breaker: new Group(FIELDS.BreakerSettings, 'breaker.'),
  pacing: new Group(FIELDS.PacingSettings, 'pacing.'),
};

/** A protection's settings, or undefined if it is off. `others` are those that JavaScript reads. */
function readProtection(
  option: unknown,
  field: keyof typeof PROTECTIONS,
  ...others: string[]
): Setting[] | undefined {
  if (option === undefined || option === false) return undefined;
  if (option === true) return [];
  const group = PROTECTIONS[field];
  fields(option, new Set([...group.names, ...others]), field);
  return group.read(option as object, []);
}

/** The core's side of a client. */
export function createCoreClient(rules: Rules, options: ClientOptions): Client {
  const { budget = true, breaker, pacing = true } = options;
  const limits = LIMITS.read(options);
  const ofBudget = readProtection(budget, 'budget');
  const ofBreaker = readProtection(breaker, 'breaker', 'state');
  const ofPacing = readProtection(pacing, 'pacing', 'resource');
  if (typeof pacing === 'object') callback(pacing.resource, 'pacing.resource');
  const saved = typeof breaker === 'object' ? breaker.state : undefined;
  const state = saved === undefined ? undefined : documentText(saved, 'breaker.state');
  return new core.Client(rules.handle(), limits, ofBudget, ofBreaker, state, ofPacing);
}
