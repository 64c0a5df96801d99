import type { VNode } from 'preact';
import type { Outcome, Ruling } from 'retrywise';
import { formatDuration, formatRange } from '../format.ts';
import type { Tone } from '../ui/notice.tsx';

interface DecisionProps {
  ruling: Ruling;
  /** The same call with the most jitter. */
  jittered: Ruling;
  source: string | undefined;
}

const ACTIONS: Record<Ruling['action'], { tone: Tone; advice: string }> = {
  done: { tone: 'good', advice: 'You have the result' },
  retry: { tone: 'info', advice: 'Resend after a backoff' },
  wait: { tone: 'info', advice: 'Resend when the server asked' },
  check: { tone: 'warn', advice: 'Look it up before any resend' },
  fix: { tone: 'bad', advice: 'Change the request' },
  stop: { tone: 'bad', advice: 'Do not resend now' },
};

const OUTCOMES: Record<Outcome, string> = {
  applied: 'it took effect',
  not_applied: 'it did not take effect',
  unknown: 'it may have taken effect',
};

function delayOf(ruling: Ruling): number | undefined {
  if ('delayMs' in ruling) return ruling.delayMs;
  return 'checkAfterMs' in ruling ? ruling.checkAfterMs : undefined;
}

function factsOf({ ruling, jittered, source }: DecisionProps): [string, string][] {
  const delayMs = delayOf(ruling);
  const facts: [string, string | undefined | false][] = [
    ['Outcome', `${ruling.outcome}: ${OUTCOMES[ruling.outcome]}`],
    ['Delay', delayMs !== undefined && formatRange(delayMs, delayOf(jittered) ?? delayMs)],
    ['With most jitter', jittered.action !== ruling.action && `the action is ${jittered.action}`],
    ['Resend within', 'validForMs' in ruling && formatDuration(ruling.validForMs)],
    ['Server asked for', 'retryAfterMs' in ruling && formatDuration(ruling.retryAfterMs)],
    ['Cause', 'cause' in ruling && ruling.cause],
    ['Key', ruling.newKey && 'the corrected request needs a new one'],
    ['Replayed', 'replayed' in ruling && ruling.replayed && 'yes, this is a stored result'],
    ['Code', 'code' in ruling && String(ruling.code)],
    ['Detail', 'detail' in ruling && String(ruling.detail)],
    ['Errors', 'errors' in ruling && JSON.stringify(ruling.errors)],
    ['Rule', ruling.rule],
    ['Source', source],
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}

export function Decision(props: DecisionProps): VNode {
  const { action, outcome, rule, reason } = props.ruling;
  return (
    <div class="decision" data-action={action} data-outcome={outcome} data-rule={rule}>
      <p class="headline" data-tone={ACTIONS[action].tone} role="status">
        <strong>{action}</strong> {ACTIONS[action].advice}
      </p>
      <p>{reason}</p>
      <dl class="facts">
        {factsOf(props).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
