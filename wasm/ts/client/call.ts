// Does each step that the core asks for, and reports what it saw. How a send is made is left to
// `FetchCall` and `FunctionCall`.
import { ignore } from '../bytes.js';
import type { CallDecision } from '../decision.js';
import { errorCodeOf } from '../network.js';
import type { Failure } from '../response.js';
import type { Store } from '../stores/store.js';
import type { Step } from '../types/results.js';
import { sleep } from '../waiting.js';
import type { AttemptRecord, EventDetails } from './events.js';
import { runCheck, runSave, runSign } from './hooks.js';
import { Operation, type Shared, type Subject } from './operation.js';
import type { Seen } from './result.js';
import { Participant } from './sharing.js';
import { readRow, takeStoredAnswer, writeRow } from './store-steps.js';
import type { CallOptions, Check, OperationOptions } from './types.js';

type StepOf<Kind> = Extract<Step, { kind: Kind }>;

/** How one send ended, once the core has been told. */
export interface Sent {
  decision: CallDecision;
  reply: { status: number } | undefined;
  failure: Failure | undefined;
  error: unknown;
}

let callCount = 0;

export abstract class Call<Ending> {
  protected readonly operation: Operation;
  protected readonly options: CallOptions;
  protected readonly seen: Seen = { attempts: [] };
  /** Set if other calls can be for the same operation. */
  protected readonly participant: Participant | undefined;
  /** The headers that the latest `sign` step gave. */
  protected signature: Record<string, string> | undefined;
  #number = ++callCount;
  #shared: Shared;
  #subject: Subject;
  #save: OperationOptions['save'];
  /** The number of the last send that the listener was told of. */
  #announced = 0;
  /** The last that the listener heard was that the call is held. */
  #isHeld = false;

  constructor(shared: Shared, subject: Subject, options: CallOptions, call: OperationOptions) {
    this.#shared = shared;
    this.#subject = subject;
    this.options = options;
    this.#save = call.save;
    this.operation = new Operation(shared, subject, options, call);
    const identity = this.operation.identity();
    if (identity === undefined) return;
    const credentials = { headers: subject.request.headers, sign: options.sign };
    this.participant = new Participant(
      shared.leaders,
      identity,
      this.operation,
      credentials,
      this.seen,
    );
  }

  /** Makes one send, and reports its end. Gives nothing if its attempt goes on, after a redirect. */
  protected abstract send(timeoutMs: number, number: number): Promise<Sent | undefined>;

  /** What the caller gets. */
  protected abstract end(decision: CallDecision): Ending;

  /** Where the next send goes. */
  protected url(): string {
    return this.operation.request.url;
  }

  /** Reports whatever has happened since the last step, outside it. */
  protected catchUp(): void {}

  async run(): Promise<Ending> {
    const { operation } = this;
    const { signal, url, request } = this.#subject;
    const listens = this.options.onEvent !== undefined;
    let decision: CallDecision | undefined;
    try {
      if (listens)
        this.#emit({
          type: 'start',
          method: request.method,
          origin: url.origin,
          path: url.pathname,
        });
      this.participant?.leadOrFollow();
      for (let prompt = true; ; ) {
        this.catchUp();
        if (signal?.aborted) this.#abort(signal.reason);
        const step = operation.poll(prompt && !listens);
        if (step.kind !== 'hold') this.#shared.holds.wakeDue();
        if (step.kind === 'finish') break;
        prompt = false;
        if (step.kind === 'write' || step.kind === 'read') await this.#useStore(step);
        else if (step.kind !== 'send') await this.#attend(step);
        else if (listens && step.number !== this.#announced) this.#announce(step.number);
        else {
          const startedAtMs = operation.wall;
          const sent = await this.send(step.timeoutMs, step.number);
          if (sent) this.#record(step.number, startedAtMs, sent);
          prompt = sent?.decision.action === 'done';
        }
      }
      if (operation.id !== undefined) takeStoredAnswer(operation, this.seen);
      // A listener has had the last report, and may have changed it.
      decision = listens ? operation.decision() : operation.sharedDecision();
      if (listens) this.#emit({ type: 'end', decision, sends: this.seen.attempts.length });
      return this.end(decision);
    } catch (error) {
      if (!decision) this.#refuse(error);
      throw error;
    } finally {
      this.participant?.leave();
      operation.free();
    }
  }

  #refuse(error: unknown): void {
    this.operation.abandon();
    this.#shared.holds.wakeDue();
    this.#emit({ type: 'refused', errorCode: errorCodeOf(error) });
  }

  #abort(reason: unknown): void {
    this.seen.error = reason;
    this.operation.handleInterruption('aborted');
  }

  /** The waits and the hooks. The loop above notices an abort. */
  async #attend(step: Step): Promise<void> {
    const { operation } = this;
    const { signal } = this.#subject;
    const { check, sign, clock } = this.options;
    try {
      if (step.kind === 'sleep') {
        const { ms, settling } = step;
        this.#emit(settling ? { type: 'wait', ms, settling } : { type: 'wait', ms });
        await sleep(ms, clock, signal);
      } else if (step.kind === 'follow') {
        await this.participant?.awaitLeader(step.timeoutMs, signal);
      } else if (step.kind === 'hold') {
        if (!this.#isHeld) this.#emit({ type: 'hold' });
        const endedEarly = await this.#shared.holds.wait(
          step.ticket,
          step.timeoutMs,
          clock,
          signal,
        );
        if (endedEarly) operation.handleWake();
      } else if (step.kind === 'look-up') {
        const { found, value } = await runCheck(check as Check, operation, step.timeoutMs, signal);
        if (found) this.seen.found = { value };
        operation.handleLookUp(found ? 'found' : 'absent');
        this.#emit({ type: 'check', finding: found ? 'found' : 'absent' });
      } else if (step.kind === 'save' && this.#save) {
        await runSave(this.#save, operation, step, signal);
      } else if (step.kind === 'sign' && sign) {
        this.signature = await runSign(sign, operation, this.url(), step.timeoutMs, signal);
      }
    } catch (error) {
      this.#reportFailed(step, error);
    }
  }

  #reportFailed({ kind }: Step, error: unknown): void {
    const { operation } = this;
    const { signal } = this.#subject;
    this.seen.error = error;
    if (kind === 'look-up') {
      operation.handleLookUp('inconclusive');
      this.#emit({ type: 'check', finding: 'inconclusive', errorCode: errorCodeOf(error) });
      return;
    }
    // An abort comes first, since it is then the likely reason that the step failed.
    if (signal?.aborted) this.#abort(signal.reason);
    if (kind === 'sign') operation.handleInterruption('sign-failed');
    // Only the caller's own clock can fail a wait, so it counts as the caller's abort.
    else if (kind === 'sleep' || kind === 'hold') operation.handleInterruption('aborted');
    else operation.handleInterruption('save-failed');
  }

  async #useStore(step: StepOf<'write' | 'read'>): Promise<void> {
    const store = this.#shared.store as Store;
    let report: () => void;
    try {
      report = await (step.kind === 'write'
        ? writeRow(store, this.operation, this.seen, this.options.keep, step.timeoutMs)
        : readRow(store, this.operation, step.timeoutMs, this.#subject.signal));
    } catch (error) {
      return this.#reportFailed(step, error);
    }
    report();
  }

  /** A listener may be slow, so the core tests the send's safety again after it. */
  #announce(number: number): void {
    this.#announced = number;
    this.operation.deferSend();
    this.#emit({ type: 'send', number });
  }

  #record(number: number, startedAtMs: number, { decision, reply, failure, error }: Sent): void {
    const durationMs = Math.max(this.operation.wall - startedAtMs, 0);
    const record: AttemptRecord = reply
      ? { number, status: reply.status, startedAtMs, durationMs, decision }
      : { number, startedAtMs, durationMs, decision };
    if (reply) {
      const { requestId } = this.operation;
      if (requestId !== undefined) record.requestId = requestId;
    } else {
      if (failure) record.error = failure;
      record.errorCode = errorCodeOf(error);
    }
    this.seen.error = error;
    this.seen.attempts.push(record);
    if (this.options.onEvent) this.#emit({ type: 'decision', ...record });
  }

  #emit(details: EventDetails): void {
    const { onEvent } = this.options;
    if (!onEvent) return;
    this.#isHeld = details.type === 'hold';
    const { id, key, wall } = this.operation;
    const policy = this.#shared.rules.facts.name;
    // A listener's fault must not cost the caller the outcome.
    try {
      const event = { call: this.#number, policy, id, key, atMs: wall, ...details };
      Promise.resolve(onEvent(event)).catch(ignore);
    } catch {}
  }
}
