import stringify from 'json-stringify-pretty-compact';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

function twoUnits(ms: number, large: [number, string], small: [number, string]): string {
  const smalls = Math.round(ms / small[0]);
  const perLarge = large[0] / small[0];
  const rest = smalls % perLarge;
  return `${Math.floor(smalls / perLarge)} ${large[1]}${rest ? ` ${rest} ${small[1]}` : ''}`;
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < SECOND) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${Number((ms / SECOND).toFixed(2))} s`;
  if (ms < HOUR) return twoUnits(ms, [MINUTE, 'min'], [SECOND, 's']);
  if (ms < 2 * DAY) return twoUnits(ms, [HOUR, 'h'], [MINUTE, 'min']);
  return twoUnits(ms, [DAY, 'd'], [HOUR, 'h']);
}

export function formatRange(oneMs: number, otherMs: number): string {
  const from = formatDuration(Math.min(oneMs, otherMs));
  const to = formatDuration(Math.max(oneMs, otherMs));
  return from === to ? from : `${from} to ${to}`;
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatJson(value: unknown): string {
  return `${stringify(value, { maxLength: 60 })}\n`;
}
