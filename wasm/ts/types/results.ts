// Generated from the Rust types by `cargo xtask types`.

/** What to do about a response. */
export type CallDecision = {
  /** Whether the request took effect. */
  outcome: Outcome;
  /** The corrected request needs a new key. True only when the outcome is `not_applied`. */
  newKey: boolean;
  /** The id of the rule that matched, or the cause if none did. */
  rule: string;
  /** What happened and what to do, for a person. */
  reason: string;
} & (
  | {
      /** The result is here. */
      action: 'done';
      /** The provider returned a stored result. */
      replayed: boolean;
    }
  | {
      /** Resend after a backoff. */
      action: 'retry';
      /** How long to wait. */
      delayMs: number;
      /** Where safety rests on a window, how long from now the resend may start. Then decide again. */
      validForMs?: number;
    }
  | {
      /** Resend after a time that the server named. */
      action: 'wait';
      /** How long to wait. */
      delayMs: number;
      /** Where safety rests on a window, how long from now the resend may start. Then decide again. */
      validForMs?: number;
    }
  | {
      /** Change the request. */
      action: 'fix';
      /** The provider's machine-readable code. */
      code?: string | number;
      /** The provider's explanation for people. */
      detail?: string;
      /** The errors for each field, in the provider's own shape. */
      errors?: Record<string, unknown> | unknown[];
      /** How far the server's clock is ahead of ours, where skew can cause the failure. */
      clockOffsetMs?: number;
    }
  | {
      /** Look the operation up, and resend once with the same key only if it is absent. */
      action: 'check';
      /** Only a look-up that begins after this long permits the resend. */
      checkAfterMs: number;
    }
  | {
      /** Out of attempts, time or budget, or a resend is not allowed. */
      action: 'stop';
      /** Why. */
      cause: Cause;
      /** How long the server asked to wait, if it did. */
      retryAfterMs?: number;
      /** The provider's machine-readable code. */
      code?: string | number;
      /** The provider's explanation for people. */
      detail?: string;
      /** The errors for each field, in the provider's own shape. */
      errors?: Record<string, unknown> | unknown[];
      /** How far the server's clock is ahead of ours, where skew can cause the failure. */
      clockOffsetMs?: number;
    }
);

/** Why the engine chose an action, beyond the rule that matched. */
export type Cause =
  /** The request took effect. */
  | 'success'
  /** The request took effect, but its response was cut off. */
  | 'body-lost'
  /** The look-up found the operation, so it took effect. */
  | 'found'
  /** The provider says that this request was already carried out. */
  | 'already-applied'
  /** An earlier send may have deleted it, and it is gone. */
  | 'already-gone'
  /** That may be this request's own doing. Look it up, and do not send it under a new key. */
  | 'may-exist'
  /** Send the same request again after the delay. */
  | 'resend'
  /** The same request would fail the same way. */
  | 'rejected'
  /** A resend could apply it twice. After the delay, look the operation up, and resend once, unchanged, only if it is absent. */
  | 'look-up-first'
  /** Do not resend it now. */
  | 'not-retryable'
  /** No rule covers this response, so it is not resent. */
  | 'unrecognised'
  /** An earlier send may have taken effect, so change nothing yet. */
  | 'rejected-in-doubt'
  /** An earlier send may still be running, and no key will cover a resend. */
  | 'still-running'
  /** No attempts are left. */
  | 'attempts-exhausted'
  /** The wait is longer than the limit. Come back when it is over. */
  | 'wait-too-long'
  /** The server named a date to wait for, and the current time was not given. */
  | 'wait-unmeasured'
  /** The deadline leaves no time to go on. */
  | 'deadline'
  /** The caller aborted the call. */
  | 'aborted'
  /** The state could not be saved, so nothing more was sent. */
  | 'save-failed'
  /** The request could not be signed, so nothing more was sent. */
  | 'sign-failed'
  /** The look-up gave no clear answer in time, so nothing was resent. */
  | 'check-inconclusive'
  /** Many calls are failing, and this retry's turn did not come within the longest wait. Try later. */
  | 'budget-exhausted'
  /** The circuit breaker is open, because the provider keeps failing. Try later. */
  | 'circuit-open'
  /** This operation had already finished, so nothing was sent. */
  | 'already-finished';

/** Whether the request took effect, over all the sends so far. */
export type Outcome =
  /** It did. That is not to say that a payment was paid. */
  | 'applied'
  /** It did not. */
  | 'not_applied'
  /** It may have. */
  | 'unknown';

/** What the driver must do next. */
export type Step =
  | {
      /** Wait. */
      kind: 'sleep';
      /** For at least this long. */
      ms: number;
      /** The earlier send that the wait is for, if it is for one. */
      settling?: Unsettled;
    }
  | {
      /** Wait for the call that this one follows to end. */
      kind: 'follow';
      /** After this, stop waiting and poll again. */
      timeoutMs?: number;
    }
  | {
      /** Wait for a turn to send. */
      kind: 'hold';
      /** The governor wakes the call by this. */
      ticket: number;
      /** After this, stop waiting and poll again. */
      timeoutMs: number;
    }
  | {
      /** Compare and set the id's row, and wait for that even after an abort. */
      kind: 'write';
      /** After this, the store has failed. */
      timeoutMs: number;
    }
  | {
      /** Get the id's row. */
      kind: 'read';
      /** After this, the store has failed. */
      timeoutMs: number;
    }
  | {
      /** Look the operation up. */
      kind: 'look-up';
      /** After this, the look-up is inconclusive. */
      timeoutMs: number;
    }
  | {
      /** Store the state, and wait for that even after an abort or the deadline. */
      kind: 'save';
      /** After this, the save has failed. */
      timeoutMs: number;
      /** The time left before the deadline, when the save may be asked to cancel itself. */
      cancelAfterMs?: number;
    }
  | {
      /** Sign the request afresh. */
      kind: 'sign';
      /** After this, signing has failed. */
      timeoutMs: number;
    }
  | {
      /** Send the request once, now. */
      kind: 'send';
      /** The attempt's number; the first is 1. */
      number: number;
      /** When to cut the attempt off, its body included. */
      timeoutMs: number;
    }
  | {
      /** The call is over. */
      kind: 'finish';
    };

/** A send that may still land. */
export interface Unsettled {
  /** The send's number, or 0 for one made before the first that we know of. */
  send: number;
  /** How much longer it may land. */
  forMs: number;
}

/**
 * Where an operation stands, as versioned JSON with no secret or body in it. Store it whole.
 * Times are epoch milliseconds.
 */
export interface OperationState {
  /** The format's version. */
  version: number;
  policy: string;
  request: string;
  /** Empty if the request has none. */
  key: string;
  /** Sends made, and the one about to be made if the status is `sending`. */
  sends: number;
  /** Whether to resume it. */
  status: Status;
  effect: StoredEffect;
  assurance: Assurance;
  savedAtMs: number;
  /** When to resume it: the time of its next send, or of the next look-up worth making. */
  notBeforeMs: number;
  lastDelayMs: number;
  /** When the earliest send that may have taken effect started; 0 if there is none. */
  doubtSinceMs: number;
  doubts: DoubtKind[];
  /**
   * Rises with each new state of one operation. A store should refuse a lower one than it holds.
   * Version 1 has none.
   */
  revision?: number;
  /** Version 1 has none, and a state that is done needs none. */
  progress?: Progress;
  /** Covers the fields above, so that damage cannot pass for a lower count or less doubt. */
  checksum: string;
}

/** Whether an operation is worth resuming. */
export type Status =
  /** A send was about to start, and its end is not recorded. Resume it. */
  | 'sending'
  /** There is a send or a look-up still to make. Resume it when it is due. */
  | 'waiting'
  /** It took effect. */
  | 'done'
  /** It was refused, and the request must change. */
  | 'fix'
  /** A resume with the same options would do nothing more. */
  | 'stop';

export type StoredEffect = 'possible' | 'none' | 'applied';

/** What the latest response adds to the case for resending. */
export type Assurance =
  | 'none'
  /** The provider has just shown that it holds the key. */
  | 'keyHeld'
  /** The provider documents this resend as safe. */
  | 'documented';

export type DoubtKind =
  | 'running'
  | 'unreplayed'
  /** It began before the first send that we know of. */
  | 'undated';

/** What version 2 added in order to settle. */
export interface Progress {
  /** Tells operations with no key apart. */
  serial: number;
  /** It may never be sent again, whatever the limits of a resume. */
  closed: boolean;
  /** The earliest start of the next send. */
  sendAfterMs: number;
  /** The latest start of the send that is about to be made; 0 if there is none. */
  sendByMs: number;
  /** The last of the sends in doubt to settle. */
  unsettledSend: number;
  /** From then on, a look-up that finds nothing permits a resend. */
  settlesAtMs: number;
  /** From then on, it proves that nothing took effect. */
  finalAtMs: number;
}

/** A breaker's state, as versioned JSON. */
export interface BreakerState {
  version: number;
  failures: number;
  openUntilMs: number;
}

/** What to do with a delivery. */
export type EventClaim =
  | {
      /** Make this write, and run the handler if it is stored. If it is lost, claim again. */
      write: Write;
    }
  | {
      /** Run nothing, and answer so. */
      answer: Reception;
    };

/** A compare-and-set for a store to make. */
export interface Write {
  /** The row to store. */
  row: Row;
  /** The revision that the stored row must have. Without one, there must be no row. */
  expected?: number;
}

/** One row of a store. All but `data` and `revision` is there to be indexed. */
export interface Row {
  /** With `id`, the row's primary key. */
  kind: RowKind;
  /** The caller's id. */
  id: string;
  /** Changes with every write. It needs 53 bits. */
  revision: number;
  /** Whether it has taken effect so far. */
  outcome: Outcome;
  /** When it is worth calling again, if it ever is. */
  dueAtMs?: Timestamp;
  /** When its outcome became final, if it has. */
  finishedAtMs?: Timestamp;
  /** The record itself, as versioned JSON. */
  data: string;
}

/** What a row is about. Each kind has ids of its own. */
export type RowKind =
  /** A call with an id. */
  | 'operation'
  /** A webhook event. */
  | 'event';

/** A wall-clock time, in milliseconds since the Unix epoch. */
export type Timestamp = number;

/** What to tell the sender. Anything but a 2xx makes it deliver the event again. */
export type Reception =
  /** The handler ran, and succeeded. */
  | 'handled'
  /** It had been handled before. */
  | 'duplicate'
  /** Its handler is still running somewhere, and may yet fail. */
  | 'running'
  /** The handler failed. */
  | 'failed'
  /** The store failed or its record is damaged, so the handler was not run. */
  | 'unavailable'
  /** The message is not genuine, or not fresh. */
  | 'refused'
  /** The body is over the size limit. */
  | 'too-large';

/** One event in a verified message. */
export interface SignedEvent {
  /** The id under which it is stored. */
  id: string;
  /** Its bytes in the body, if it is one item of a list. */
  item?: Range_of_uint;
}

export interface Range_of_uint {
  start: number;
  end: number;
}

/** Where an operation with an id stands. Times are epoch milliseconds. */
export interface Summary {
  /** The caller's id. */
  id: string;
  /** Whether it has taken effect so far. A send that is under way makes it unknown. */
  outcome: Outcome;
  /** No call can change the outcome now. `unknown` is never final. */
  final: boolean;
  /** A worker is on it. */
  running: boolean;
  /** When to call again with this id. If it is neither final nor ever due, it needs resolving. */
  dueAtMs?: number;
  /** Until then a send may still land, so it cannot be resolved as not applied. */
  landsByMs?: number;
  /** The name of the policy that it was sent under. */
  policy?: string;
  /** Its idempotency key. */
  key?: string;
  /** When it was first called. */
  createdAtMs?: number;
  /** Its latest sends, oldest first. */
  attempts: SendRecord[];
  /** Why the last call ended as it did, or why the record cannot be read. */
  reason?: string;
  /** The word that settled it, if it was resolved. */
  resolution?: Resolution;
}

/** One send of an operation. */
export interface SendRecord {
  /** The first is 1. */
  number: number;
  /** When it started, in epoch milliseconds. */
  startedAtMs: number;
  /** The reply's status. */
  status?: number;
  /** Why there was no reply. A worker that died leaves `connection`. */
  error?: Failure;
  /** The provider's id for the request, which its support will ask for. */
  requestId?: string;
}

/** Why no answer arrived. */
export type Failure =
  /** Provably never sent: DNS, a refused connection or the TLS handshake failed. */
  | 'unsent'
  /** The attempt ran out of time. */
  | 'timeout'
  /** The connection broke, or anything else went wrong. */
  | 'connection';

/** A person's or a webhook's word on an operation. */
export interface Resolution {
  /** When it was given, in epoch milliseconds. */
  atMs: number;
  /** Who said so, and why. */
  note?: string;
}

/** The kinds of `Misuse`. The names are stable. */
export type MisuseCode =
  /** The argument has the wrong type, or is missing or out of range. */
  | 'invalid_argument'
  /** The input is over a size limit. */
  | 'too_large'
  /** The policy will not send this write until it is told whether a look-up exists. */
  | 'check_required'
  /** The key differs from another one given for this request, or a different request has it. */
  | 'key_conflict'
  /** The stored state is damaged, too new, or belongs to something else. */
  | 'state_mismatch'
  /** The id belongs to a different request. */
  | 'id_conflict'
  /** The store has no operation with this id. */
  | 'unknown_id'
  /** The id's record is damaged, or of a newer version. */
  | 'damaged_record'
  /** The operation took effect, which nothing can undo. */
  | 'already_applied'
  /** A send may still land, so it is too soon to say that the operation did not take effect. */
  | 'still_settling';

/** One mistake in a document. */
export interface Problem {
  /** Where it is, as in `rules[2].when.status[0]`. Empty for the document as a whole. */
  path: string;
  /** What is wrong. */
  message: string;
  /** What to do about it. */
  remedy: string;
  /** The name that was probably meant. */
  suggestion?: string;
  /** The line, from 1. Only for a document given as text. */
  line?: number;
  /** The column in that line, in characters from 1. */
  column?: number;
}

/** One attempt in a timetable, without jitter. */
export interface Slot {
  /** Its number; the first is 1. */
  attempt: number;
  /** The wait after the attempt before. */
  waitMs: number;
  /** The time after the first attempt. */
  afterMs: number;
}

/** When a coming attempt can arrive, if those before it fail at once and ask for no longer wait. */
export interface Arrival {
  /** Its number. */
  attempt: number;
  /** With the shortest waits that jitter allows, in epoch milliseconds. */
  earliestMs: number;
  /** With the longest, in epoch milliseconds. */
  latestMs: number;
}

/** A decision about a delivery, and the state that it leaves. */
export interface DeliveryUpdate {
  /** What to do next. */
  decision: DeliveryDecision;
  /** Store it, and pass it with the next attempt. */
  state: DeliveryState;
}

/** The answer to one delivery attempt. */
export type DeliveryDecision =
  | {
      /** The endpoint has the event. */
      action: 'done';
      rule: Verdict;
      reason: string;
    }
  | {
      /** Send it again after the timetable's delay. */
      action: 'retry';
      delayMs: number;
      rule: Verdict;
      reason: string;
    }
  | {
      /** Send it again after a delay that the endpoint named, or when it is due. */
      action: 'wait';
      delayMs: number;
      rule: Verdict;
      reason: string;
    }
  | {
      /** No attempt is to come. */
      action: 'stop';
      rule: Verdict;
      reason: string;
    };

/** Why a delivery goes on or ends. */
export type Verdict =
  /** A 2xx came in time. */
  | 'delivered'
  /** It failed, and the timetable has another attempt. */
  | 'failed'
  /** The endpoint asked for a wait. */
  | 'busy'
  /** The last attempt failed. */
  | 'exhausted'
  /** The endpoint asked for no more. */
  | 'declined'
  /** The next attempt is not due yet. */
  | 'not-due'
  /** The endpoint's URL, or an address of its name, may not be dialled. */
  | 'refused'
  /** The sender's own caller cut the attempt short. */
  | 'aborted';

/**
 * Where one event's delivery stands, as versioned JSON that fits in any queue. The URL and the
 * body are not in it.
 */
export interface DeliveryState {
  /** The format's version. */
  version: number;
  /** The event's id. */
  id: string;
  /** Attempts made so far, reposts included. */
  attempts: number;
  /** How far it has got. */
  status: DeliveryStatus;
  /** When the next attempt is due, in epoch milliseconds; 0 if none is. */
  nextAtMs: number;
}

/** How far a delivery has got. */
export type DeliveryStatus =
  /** Another attempt is to come. */
  | 'pending'
  /** The endpoint took it. */
  | 'delivered'
  /** It is over, unless it is reposted. */
  | 'failed';

/** The core's size limits, in bytes. */
export interface SizeLimits {
  /** How much of an error body is examined. */
  examined: number;
  /** The default limit for a request, a response or a webhook body. */
  body: number;
  /** The limit for a document. */
  document: number;
  /** How much of an endpoint's reply is recorded. */
  recorded: number;
  /** How much of an answer a store keeps. */
  kept: number;
}

/** What a driver needs to know about a policy. */
export interface PolicyFacts {
  name: string;
  /** The time limit for one attempt. */
  timeoutMs: number;
  /** The request header that carries the key, in lower case. */
  keyHeader?: string;
  /** Some paths have a key header of their own, so ask for each request's. */
  keyHeaderVaries: boolean;
  /** Some rule is about a 2xx, so ask whether each request's is examined. */
  namesSuccess: boolean;
  /** The key may be in the request's body. */
  readsRequestBody: boolean;
  /** Something depends on the request's path. */
  readsPath: boolean;
  hasWebhooks: boolean;
  /** The reply headers that a record may keep, in lower case. */
  requestIdHeaders: string[];
}

/** The parts of a reply that a decision can depend on. */
export interface ReplyNeeds {
  /** Their names, in lower case. */
  headers: string[];
  body: boolean;
}

/** The parts of a message that a signing scheme reads. */
export interface SchemeFacts {
  /** The headers that verifying may read, in lower case. */
  headersRead: string[];
  /** The timestamp or a field is read from the body. */
  readsBody: boolean;
  /** The paths that are signed, if the rest of the body is not. */
  signedFields?: string[];
}

/** What a sender needs to know to follow a schedule. */
export interface ScheduleFacts {
  /** A 2xx counts only within this time. */
  timeoutMs: number;
  /** The reply headers that a decision can depend on, in lower case. */
  headersRead: string[];
  /** The headers to send, unless the caller has set them. */
  defaultHeaders: Header[];
}

/** A request header. */
export interface Header {
  name: string;
  value: string;
}
