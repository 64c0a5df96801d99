import type { ComponentChildren, VNode } from 'preact';

interface CardProps {
  title: string;
  /** Shown at the end of the title's line. */
  aside?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, aside, class: extra = '', children }: CardProps): VNode {
  return (
    <section class={`card ${extra}`} aria-label={title}>
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Intro({ title, children }: Pick<CardProps, 'title' | 'children'>): VNode {
  return (
    <div class="intro">
      <h1>{title}</h1>
      <p>{children}</p>
    </div>
  );
}
