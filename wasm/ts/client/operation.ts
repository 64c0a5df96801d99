// A handle on the core's state machine for one call. It reads the clocks for each report.
import { amount, misuse, optionalFlag, text } from '../arguments.js';
import { decoder, type Payload } from '../bytes.js';
import { core } from '../engine/core.js';
import { documentText } from '../engine/document.js';
import type { Rules } from '../engine/rules.js';
import type * as Core from '../generated/core.js';
import { headerLines } from '../headers.js';
import type { Answer } from '../records/answer.js';
import type { StoredRow } from '../records/rows.js';
import { examinedPart, type Failure, isSuccess } from '../response.js';
import type { Store } from '../stores/store.js';
import type { CallDecision, OperationState, Step, Write } from '../types/results.js';
import type { Clock } from '../waiting.js';
import type { Holds } from './holds.js';
import { CALL_SETTINGS, LIMITS } from './settings.js';
import type { Leaders } from './sharing.js';
import type { CallOptions, OperationOptions, OutgoingRequest } from './types.js';

/** What the calls of one client share. */
export interface Shared {
  rules: Rules;
  client: Core.Client;
  options: CallOptions;
  leaders: Leaders;
  holds: Holds;
  store: Store | undefined;
  /** Names a request's resource, if there is pacing. */
  resource: ((request: OutgoingRequest) => string) | undefined;
}

/** What a call is to do. */
export interface Subject {
  request: OutgoingRequest;
  /** Each part is empty if it is not known. */
  url: Pick<URL, 'origin' | 'pathname'>;
  signal: AbortSignal | undefined;
}

/** A state that is yet to be sealed. That hashes the body, which most callers never need. */
export interface Snapshot {
  unsealed: ReturnType<Core.Operation['snapshot']>;
  policy: string;
  wall: number;
  key: string | undefined;
  request: OutgoingRequest;
}

function fingerprint({ method, url, body }: OutgoingRequest): Core.Fingerprint {
  return new core.Fingerprint(method, url, body ?? '');
}

export function seal({ unsealed, policy, key, wall, request }: Snapshot): OperationState {
  if (typeof unsealed === 'string') return core.seal(unsealed, fingerprint(request));
  return core.sealDone(policy, key, unsealed.sends, unsealed.revision, wall, fingerprint(request));
}

/** A missing value must not pass for no id, or the call would be made again on every run. */
function readId(call: OperationOptions, store: Store | undefined): string | undefined {
  const { id } = call;
  if (id === undefined && !(store && 'id' in call)) return undefined;
  if (typeof id !== 'string')
    throw misuse('id', 'must be a string; for a call with no id, leave the option out');
  if (!store) throw misuse('id', 'needs a store; give createClient one from retrywise/stores');
  return id;
}

/** The headers that a decision needs, and the request's id. One pass, since they may be an iterator. */
function replyLines(rules: Rules, status: number, headers: unknown): string {
  const needed = rules.needs(status).headers;
  try {
    return headerLines(headers, [...needed, ...rules.facts.requestIdHeaders]);
  } catch {
    // An id is only reported, so one that cannot be read must not change the outcome.
    return headerLines(headers, needed);
  }
}

export class Operation {
  readonly id: string | undefined;
  /** With an id, it changes to the key of whichever call came first. */
  key: string | undefined;
  /** The caller's request, with the key added. */
  request: OutgoingRequest;
  readonly keyHeader: string | undefined;
  readonly followsRedirects: boolean;
  /** A 2xx may be a failure, so it cannot be left for the caller to stream. */
  readonly examinesSuccess: boolean;
  /** The provider's id for the request that got the last reply. */
  requestId: string | undefined;
  /** The wall clock at the last report. */
  wall = 0;
  #steady = 0;
  #clock: Clock | undefined;
  /** The request as the caller gave it, with no key written into its body. */
  #original: OutgoingRequest;
  #shared: Shared;
  #handle: Core.Operation;
  /** The decision on the last response. */
  #reported: CallDecision | undefined;

  constructor(
    shared: Shared,
    { request, url }: Subject,
    options: CallOptions,
    call: OperationOptions,
  ) {
    this.#shared = shared;
    this.#clock = options.clock;
    this.#original = request;

    // Each of the caller's values is read once, and all of them before the handle is taken.
    const { repeatable, check, sign } = options;
    const repeats = optionalFlag(
      typeof repeatable === 'function' ? repeatable(request) : repeatable,
      'repeatable',
    );
    const resource = shared.resource && text(shared.resource(request), 'pacing.resource()');
    const key = text(call.key, 'key');
    const id = readId(call, shared.store);
    const saves = call.save !== undefined;
    const limits = options === shared.options ? undefined : LIMITS.read(call);
    const settings = CALL_SETTINGS.read(call, limits);
    const resume = call.resume ?? undefined;
    const state = resume === undefined ? undefined : documentText(resume, 'resume');
    const { readsRequestBody, readsPath } = shared.rules.facts;
    const { method, body } = request;
    const path = (readsPath && url.pathname) || undefined;
    const keyHeader = shared.rules.keyHeader(method, path ?? '');
    const keyInHeader = keyHeader && text(request.headers[keyHeader], 'headers');
    this.#tick();
    amount(this.wall, 'clock.now()');
    const hashed = state || id !== undefined ? fingerprint(request) : undefined;

    const handle = new core.Operation(
      shared.rules.handle(),
      shared.client,
      method,
      path,
      readsRequestBody ? body : undefined,
      key,
      keyInHeader,
      resource ?? '',
      repeats,
      check === undefined ? undefined : check !== false,
      saves,
      sign !== undefined,
      settings,
      state,
      id,
      hashed,
      this.wall,
      this.#steady,
    );
    this.#handle = handle;
    this.id = id;
    this.keyHeader = keyHeader;
    this.followsRedirects = handle.followsRedirects();
    this.examinesSuccess = shared.rules.examinesSuccess(method, path);
    this.request = request;
    this.#applyKey();
  }

  #applyKey(): void {
    const [handle, request] = [this.#handle, this.#original];
    this.key = handle.key();
    if (this.keyHeader && this.key && handle.addsKeyHeader()) {
      request.headers[this.keyHeader] = handle.quotedKey() ?? this.key;
    }
    const keyed = this.#shared.rules.facts.readsRequestBody ? handle.body() : undefined;
    // Text stays text, so that fetch gives it the same default Content-Type.
    if (keyed)
      this.request = {
        ...request,
        body: typeof request.body === 'string' ? decoder.decode(keyed) : keyed,
      };
  }

  #tick(): void {
    this.wall = this.#clock ? Number(this.#clock.now() ?? Number.NaN) : Date.now();
    if (!this.#clock) this.#steady = performance.now();
  }

  /** If `prompt`, the last reading of the clocks will do: the call has just begun, or is done. */
  poll(prompt: boolean): Step {
    if (!prompt) this.#tick();
    return this.#handle.poll(this.#shared.client, this.wall, this.#steady, Math.random());
  }

  /** Takes back a `send` step that has not started, so that the next poll tests its safety again. */
  deferSend(): void {
    this.#handle.deferSend();
  }

  /** Says whether the next send goes to the reply's Location. If so, do not report the reply. */
  handleRedirect(status: number, sameOrigin: boolean): boolean {
    return this.#handle.handleRedirect(status, sameOrigin);
  }

  /** Whether a decision on this status can depend on the body. */
  readsBody(status: number): boolean {
    return this.#shared.rules.needs(status).body && (!isSuccess(status) || this.examinesSuccess);
  }

  /** Reports a reply. With a `failure`, its body broke off. */
  handleReply(
    status: number,
    headers: unknown,
    body: unknown,
    failure: Failure | undefined,
  ): CallDecision {
    const { rules } = this.#shared;
    this.requestId = undefined;
    const lines = replyLines(rules, status, headers);
    if (lines) this.requestId = rules.handle().requestId(lines);
    return this.#handleResponse(status, failure, lines, examinedPart(body, status));
  }

  /** Reports a send that got no reply. */
  handleFailure(failure: Failure): CallDecision {
    return this.#handleResponse(undefined, failure, '', '');
  }

  #handleResponse(
    status: number | undefined,
    failure: Failure | undefined,
    headers: string,
    body: Payload,
  ): CallDecision {
    this.#tick();
    const { client } = this.#shared;
    this.#reported = this.#handle.handleResponse(
      client,
      status,
      failure,
      headers || undefined,
      body || undefined,
      this.wall,
      this.#steady,
      Math.random(),
    );
    return this.#reported;
  }

  /** Reports a function's error that says nothing about its request. */
  handleUnexplainedError(): CallDecision {
    this.#tick();
    this.#handle.handleUnexplainedError(this.wall, this.#steady);
    return this.decision();
  }

  handleKeyUnread(): void {
    this.#handle.handleKeyUnread();
  }

  handleHiddenSend(): void {
    this.#handle.handleHiddenSend();
  }

  handleStillRunning(): void {
    this.#tick();
    this.#handle.handleStillRunning(this.wall, this.#steady);
  }

  /** Says whether the value of a function that was given up on is the call's result. */
  handleLateSuccess(): boolean {
    this.#tick();
    return this.#handle.handleLateSuccess(this.wall, this.#steady);
  }

  handleLookUp(finding: Core.Finding): void {
    this.#tick();
    this.#handle.handleLookUp(finding, this.wall, this.#steady);
  }

  handleInterruption(interruption: Core.Interruption): void {
    this.#tick();
    this.#handle.handleInterruption(interruption, this.wall, this.#steady);
  }

  /** Reports that a hold ended before its time. */
  handleWake(): void {
    this.#handle.handleWake();
  }

  /** Ends a call that will not be polled to its end. The clock may be what failed, so it is not read. */
  abandon(): void {
    this.#handle.abandon(this.#shared.client, this.wall, this.#steady);
  }

  /** The compare-and-set for a `write` step. */
  write(answer: Answer | undefined): Write {
    return this.#handle.write(answer);
  }

  handleWrite(stored: boolean, current: StoredRow | undefined): void {
    this.#tick();
    this.#handle.handleWrite(stored, current, this.wall, this.#steady);
    if (!stored) this.#applyKey();
  }

  handleRow(row: StoredRow | undefined): void {
    this.#tick();
    this.#handle.handleRow(row, this.wall, this.#steady);
    this.#applyKey();
  }

  /** What the store kept, if another call finished the operation. */
  storedAnswer(): Answer | undefined {
    return this.#handle.storedAnswer();
  }

  /** What this call has in common with any other for the same operation, if there can be one. */
  identity(): string | undefined {
    return this.#handle.identity();
  }

  /** Makes this call wait for `leader`. @throws TypeError if the two are different requests. */
  follow(leader: Operation): void {
    this.#handle.follow(fingerprint(this.#original), fingerprint(leader.#original));
  }

  /** Reports that `leader` has ended, before it is freed. Says whether its result is this call's. */
  handleLeader(leader: Operation, sameSender: boolean): boolean {
    this.#tick();
    const isShared = this.#handle.handleLeader(leader.#handle, sameSender, this.wall, this.#steady);
    this.#applyKey();
    return isShared;
  }

  /** The latest decision; after the `finish` step, the final one. */
  decision(): CallDecision {
    return this.#handle.decision();
  }

  /** `decision`, but it is not built again if it is the object that the last report gave. */
  sharedDecision(): CallDecision {
    return this.#reported && this.#handle.isDecisionReported() ? this.#reported : this.decision();
  }

  /** Once it has finished: whether no later call can change its outcome. */
  isFinal(): boolean {
    return this.#handle.isFinal();
  }

  /** Once it has finished: when a later call could get further. */
  dueAtMs(): number | undefined {
    return this.#handle.dueAtMs();
  }

  state(): OperationState {
    return this.#handle.state(fingerprint(this.#original));
  }

  snapshot(): Snapshot {
    const { key, wall } = this;
    const policy = this.#shared.rules.facts.name;
    return { unsealed: this.#handle.snapshot(), policy, key, wall, request: this.#original };
  }

  free(): void {
    this.#handle.free();
  }
}
