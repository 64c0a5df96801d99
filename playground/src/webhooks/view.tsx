import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Schedule, schedules, weav } from 'retrywise';
import { formatDuration, HOUR, plural } from '../format.ts';
import type { Scenario } from '../share/format.ts';
import { outage, update } from '../state/scenario.ts';
import { policy } from '../state/workspace.ts';
import { BrokenPolicy } from '../ui/broken-policy.tsx';
import { Card, Intro } from '../ui/card.tsx';
import { Chart, Legend } from '../ui/chart.tsx';
import { NumberField, Segmented, Select } from '../ui/fields.tsx';
import { Notice } from '../ui/notice.tsx';
import { afterOutage, arrivalsOf, describeAnswer } from './arrival.ts';
import { type ColoredArrival, schedulePlot } from './plot.ts';

type ScheduleName = Scenario['outage']['schedule'];

const NAMED = { weav: weav.webhooks, ...schedules };
const CHOICES: [ScheduleName, string][] = [
  ['weav', 'Weav'],
  ['standardWebhooks', 'Standard Webhooks'],
  ['svix', 'Svix'],
];
const COLORS = { failed: 'var(--bad)', arrives: 'var(--good)', spare: 'var(--neutral)' };
const LEGEND: [string, string][] = [
  [COLORS.failed, 'Fails'],
  [COLORS.arrives, 'Can deliver it'],
  [COLORS.spare, 'Not needed'],
];

/** A policy with no schedule of its own gives way to Weav's. */
function chosenSchedule(): [ScheduleName, Schedule] {
  const name = outage.value.schedule;
  if (name !== 'policy') return [name, NAMED[name]];
  const own = policy.value.value?.webhooks;
  return own ? [name, own] : ['weav', NAMED.weav];
}

function Timetable(props: { schedule: Schedule; arrivals: ColoredArrival[] }): VNode {
  const slots = props.schedule.schedule();
  return (
    <table class="figures">
      <thead>
        <tr>
          <th scope="col">Attempt</th>
          <th scope="col">Wait</th>
          <th scope="col">Earliest</th>
          <th scope="col">Latest</th>
        </tr>
      </thead>
      <tbody>
        {props.arrivals.map(({ attempt, earliestMs, latestMs, color }, index) => (
          <tr key={attempt} class={color === COLORS.arrives ? 'picked' : undefined}>
            <th scope="row">{attempt}</th>
            <td>{formatDuration(slots[index]?.waitMs ?? 0)}</td>
            <td>{formatDuration(earliestMs)}</td>
            <td>{formatDuration(latestMs)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function WebhooksView(): VNode {
  const [isZoomed, setZoomed] = useState(true);
  const [name, schedule] = chosenSchedule();
  const own = policy.value.value?.webhooks;
  const outageMs = outage.value.hours * HOUR;

  const forecast = arrivalsOf(schedule);
  const answer = afterOutage(forecast, outageMs);
  const { headline, detail } = describeAnswer(answer, outageMs);
  const arrivals = forecast.map((arrival) => {
    const otherwise = arrival.latestMs < outageMs ? COLORS.failed : COLORS.spare;
    return { ...arrival, color: answer.candidates.includes(arrival) ? COLORS.arrives : otherwise };
  });
  const plotted = isZoomed ? arrivals.slice(0, answer.candidates.at(-1)?.attempt) : arrivals;

  const zoom = (
    <Segmented
      label="Range"
      value={isZoomed}
      choices={[
        [true, 'Until it arrives'],
        [false, `All ${plural(arrivals.length, 'attempt')}`],
      ]}
      onChange={setZoomed}
    />
  );
  return (
    <>
      <Intro title="My endpoint is down. When does the event arrive?">
        Times count from the first attempt, made just as the outage begins.
      </Intro>
      {policy.value.error && <BrokenPolicy error={policy.value.error} />}
      <div class="columns webhooks">
        <div class="stack">
          <Card title="The outage">
            <div class="fields">
              <Select<ScheduleName>
                label="Schedule"
                value={name}
                choices={own ? [['policy', 'This policy’s'], ...CHOICES] : CHOICES}
                onChange={(chosen) => update(outage, { schedule: chosen })}
              />
              <NumberField
                label="Hours down"
                value={outage.value.hours}
                step="any"
                max={100_000}
                onChange={(hours) => update(outage, { hours })}
              />
            </div>
            <div role="status">
              <Notice title={headline} tone={answer.isCertain ? 'good' : 'warn'}>
                <p>{detail}</p>
              </Notice>
            </div>
            <p class="hint">
              This assumes that each attempt fails at once and asks for no longer wait.
              {policy.value.value &&
                !own &&
                ` The ${policy.value.value.name} policy has no webhook schedule of its own.`}
            </p>
          </Card>
          <Card title="Attempts over time" aside={zoom}>
            <Chart
              label="Each attempt’s jitter band, against the outage"
              options={(width) => schedulePlot(plotted, outageMs, width)}
            />
            <Legend
              items={[
                ['var(--outage)', 'Endpoint down'],
                ...LEGEND.filter(([color]) => plotted.some((band) => band.color === color)),
              ]}
            />
            <p class="hint">Each band runs from no jitter to the most.</p>
          </Card>
        </div>
        <Card title="Timetable">
          <Timetable schedule={schedule} arrivals={arrivals} />
        </Card>
      </div>
    </>
  );
}
