import type { Failure } from './response.js';
import type { ScheduleDocument } from './webhooks/schedule.js';

type Method = 'GET' | 'HEAD' | 'OPTIONS' | 'TRACE' | 'PUT' | 'DELETE' | 'POST' | 'PATCH' | 'OTHER';
type Scalar = string | number | boolean;

/** In a document that extends another, a field may be left out to inherit it, or null to drop it. */
type Layer<T> = { [Name in keyof T]?: T[Name] | null };

export type WaitFormat =
  'retry-after' | 'seconds' | 'milliseconds' | 'epoch-seconds' | 'rate-limit';

export interface HeaderTest {
  name: string;
  equals?: readonly Scalar[];
}

/** Every part that is given must match. Within a part, any one value will do. */
export type Condition = Layer<{
  /** Statuses such as 409, or classes such as `'5xx'`. */
  status: readonly (number | string)[];
  error: readonly Failure[];
  method: readonly Method[];
  path: readonly string[];
  headers: readonly HeaderTest[];
  body: readonly { path: string; equals?: readonly Scalar[]; contains?: string }[];
}>;

export type Backoff = Layer<{
  /** @default 'exponential' */
  shape: 'exponential' | 'constant' | 'linear' | 'list';
  /** @default 1000 */
  baseMs: number;
  /** @default 2 */
  factor: number;
  /** @default 30000 */
  maxMs: number;
  /** For the `list` shape. The last one repeats. */
  delaysMs: readonly number[];
  /** @default 'proportional' */
  jitter: 'proportional' | 'none' | 'full' | 'decorrelated';
  /** The most that proportional jitter adds. @default 0.25 */
  spread: number;
}>;

export type Rule = { id: string } & Layer<{
  when: Condition;
  action: 'retry' | 'fix' | 'stop';
  effect: 'none' | 'possible' | 'unreplayed' | 'running';
  reason: string;
  newKey: boolean;
  safeToResend: readonly Method[];
  defaultWaitMs: number;
  backoff: Backoff;
  clockSensitive: boolean;
  source: string;
  inferred: boolean;
}>;

/** One provider's rules. `retrywise/policy.schema.json` describes each field. */
export type PolicyDocument = Layer<{
  $schema: string;
  version: 1;
  name: string;
  extends: string;
  description: string;
  maxAttempts: number;
  timeoutMs: number;
  maxWaitMs: number;
  backoff: Backoff;
  key: Layer<{
    header: string;
    bodyField: string;
    methods: readonly Method[];
    paths: readonly string[];
    quoted: boolean;
    maxLength: number;
  }>;
  replay: Layer<{
    windowMs: number;
    byPath: readonly { path: readonly string[]; windowMs: number }[];
    marginMs: number;
    header: string;
    lookUpFirst: readonly Method[];
  }>;
  waits: readonly { header: string; format: WaitFormat; when?: HeaderTest }[];
  details: Layer<{ code: string; detail: string; errors: string }>;
  lookUp: string;
  pacing: Layer<{ limit: number; perMs: number }>;
  rules: readonly Rule[];
  webhooks: ScheduleDocument;
}>;
