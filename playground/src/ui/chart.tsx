import { type PlotOptions, plot } from '@observablehq/plot';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from '../format.ts';

interface ChartProps {
  /** What the picture shows. The same facts must be on the page as text. */
  label: string;
  options: (width: number) => PlotOptions;
}

/** Redraws at its container's width, so that text keeps its size on a small screen. */
export function Chart({ label, options }: ChartProps): VNode {
  const container = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = container.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    setWidth(element.clientWidth);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (width === 0) return;
    const figure = plot({ width, style: { font: 'inherit' }, ...options(width) });
    figure.setAttribute('aria-hidden', 'true');
    container.current?.replaceChildren(figure);
  }, [width, options]);
  return <div ref={container} class="chart" role="img" aria-label={label} />;
}

const TICK_STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 5, 10, 30].map((count) => count * DAY),
].sort((one, other) => one - other);
const PIXELS_PER_TICK = 70;

/** An axis of milliseconds from zero, with ticks at round times. */
export function timeAxis(endMs: number, width: number): NonNullable<PlotOptions['x']> {
  const leastStep = endMs / Math.max(2, Math.floor(width / PIXELS_PER_TICK));
  const step = TICK_STEPS.find((ms) => ms >= leastStep) ?? Math.ceil(leastStep / DAY) * DAY;
  const ticks = Array.from({ length: Math.floor(endMs / step) + 1 }, (_, index) => index * step);
  return { domain: [0, endMs], ticks, tickFormat: formatDuration, label: null, grid: true };
}

export function Legend({ items }: { items: readonly [color: string, label: string][] }): VNode {
  return (
    <ul class="legend">
      {items.map(([color, label]) => (
        <li key={label} style={{ '--swatch': color }}>
          {label}
        </li>
      ))}
    </ul>
  );
}
