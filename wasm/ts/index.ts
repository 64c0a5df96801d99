import { builtinSchedule, type Schedule } from './webhooks/schedule.js';

export type { MisuseError } from './arguments.js';
export type { Attempt, RequestFacts } from './attempt.js';
export * from './builtins.js';
export { createClient } from './client/client.js';
export type { AttemptRecord, ClientEvent } from './client/events.js';
export type * from './client/outcomes.js';
export type * from './client/types.js';
export type { CallDecision, Decision, Outcome, StopCause } from './decision.js';
export {
  DocumentError,
  OutcomeError,
  unknownResultIn,
  VerifyError,
  type VerifyErrorCode,
} from './errors.js';
export type { HeadersLike } from './headers.js';
export type { Policy } from './policy.js';
export type { OperationQuery, Operations } from './records/operations.js';
export type { Failure, ResponseLike } from './response.js';
export type { Verified } from './signing/keyring.js';
export {
  createSigner,
  type Message,
  type SchemeName,
  type Signer,
  type SignerOptions,
} from './signing/signer.js';
export type { Store } from './stores/store.js';
export type {
  Backoff,
  Condition,
  PolicyDocument,
  Rule,
  ScheduleDocument,
  SchemeDocument,
} from './types/documents.js';
export type {
  Arrival,
  DeliveryDecision,
  DeliveryState,
  MisuseCode,
  Problem,
  Resolution,
  SendRecord,
  Summary,
} from './types/results.js';
export type { Clock } from './waiting.js';
export {
  createReceiver,
  type ReceivedEvent,
  type Receiver,
  type ReceiverOptions,
} from './webhooks/receiver.js';
export {
  type DeliveryAttempt,
  defineSchedule,
  type Schedule,
} from './webhooks/schedule.js';
export {
  createSender,
  type DeliveryRecord,
  type DeliveryResult,
  type Sender,
  type SenderOptions,
  type Webhook,
} from './webhooks/sender.js';

/** Webhook schedules other than a policy's own. */
export const schedules: { readonly standardWebhooks: Schedule; readonly svix: Schedule } = {
  standardWebhooks: /* @__PURE__ */ builtinSchedule('standard-webhooks'),
  svix: /* @__PURE__ */ builtinSchedule('svix'),
};
