import type { ComponentChildren, VNode } from 'preact';
import { PROVIDERS } from '../providers.ts';
import { ShareButton } from '../share/button.tsx';
import { addedSlots, chooseSlot, draftOf, slot } from '../state/workspace.ts';
import { Select } from './fields.tsx';

function slotChoices(): [string, string][] {
  const builtins = [...PROVIDERS].map(([name, { label }]): [string, string] => {
    const edited = (draftOf('policy', name) ?? draftOf('model', name)) !== undefined;
    return [name, edited ? `${label} (edited)` : label];
  });
  return [...builtins, ...addedSlots.value.map((name): [string, string] => [name, name])];
}

export function Header({ children }: { children: ComponentChildren }): VNode {
  return (
    <header class="masthead">
      <div class="brand">
        <img src={`${import.meta.env.BASE_URL}icon.svg`} alt="" width="24" height="24" />
        retrywise <span>playground</span>
      </div>
      <nav aria-label="Views">{children}</nav>
      <div class="masthead-tools">
        <Select label="Provider" value={slot.value} choices={slotChoices()} onChange={chooseSlot} />
        <ShareButton />
      </div>
    </header>
  );
}
