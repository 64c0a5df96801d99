import type { Arrival, Schedule } from 'retrywise';
import { formatDuration, formatRange } from '../format.ts';

export interface Answer {
  /** The attempts that could be the first to find the endpoint up. */
  candidates: Arrival[];
  /** Whether one of them comes after the outage whatever the jitter. */
  isCertain: boolean;
}

/** Every attempt, timed from the first. */
export function arrivalsOf(schedule: Schedule): Arrival[] {
  const { remaining } = schedule.forecast({ attempt: 1, failedAtMs: 0 });
  return [{ attempt: 1, earliestMs: 0, latestMs: 0 }, ...remaining];
}

export function afterOutage(arrivals: Arrival[], outageMs: number): Answer {
  const possible = arrivals.filter(({ latestMs }) => latestMs >= outageMs);
  const certain = possible.findIndex(({ earliestMs }) => earliestMs >= outageMs);
  const isCertain = certain >= 0;
  return { candidates: isCertain ? possible.slice(0, certain + 1) : possible, isCertain };
}

export function describeAnswer(
  { candidates, isCertain }: Answer,
  outageMs: number,
): { headline: string; detail: string } {
  const [first, last] = [candidates[0], candidates.at(-1)];
  if (!first || !last) {
    return { headline: 'It never arrives', detail: 'Every attempt falls inside the outage.' };
  }
  if (last.attempt === 1) {
    return { headline: 'It arrives at once', detail: 'The first attempt finds the endpoint up.' };
  }
  if (!isCertain) {
    return {
      headline: 'It may never arrive',
      detail: `Only jitter can carry an attempt past the outage. If it does, the event arrives within ${formatDuration(last.latestMs)}.`,
    };
  }
  const earliestMs = Math.max(first.earliestMs, outageMs);
  return {
    headline: `It arrives after ${formatRange(earliestMs, last.latestMs)}`,
    detail:
      first === last
        ? `Attempt ${last.attempt} delivers it, ${formatRange(earliestMs - outageMs, last.latestMs - outageMs)} after the endpoint is back.`
        : `Jitter decides: attempt ${first.attempt} may just miss the outage, and attempt ${last.attempt} is sure to.`,
  };
}
