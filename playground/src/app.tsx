import type { ComponentType, VNode } from 'preact';
import { DecideView } from './decide/view.tsx';
import { linkError, VIEW_TITLES, type ViewName, view, viewNames } from './state/navigation.ts';
import { storageFailed } from './state/storage.ts';
import { Header } from './ui/header.tsx';
import { lazy } from './ui/lazy.tsx';
import { Notice } from './ui/notice.tsx';

// The first screen needs neither the simulator, the editor nor the plots.
const VIEWS: Record<ViewName, ComponentType> = {
  decide: DecideView,
  timeline: lazy(async () => (await import('./timeline/view.tsx')).TimelineView),
  edit: lazy(async () => (await import('./edit/view.tsx')).EditView),
  webhooks: lazy(async () => (await import('./webhooks/view.tsx')).WebhooksView),
  signatures: lazy(async () => (await import('./signatures/view.tsx')).SignaturesView),
};

function dismissLinkError(): void {
  linkError.value = undefined;
}

export function App(): VNode {
  const View = VIEWS[view.value];
  return (
    <>
      <Header>
        {viewNames.map((name) => (
          <a key={name} href={`#${name}`} aria-current={name === view.value ? 'page' : undefined}>
            {VIEW_TITLES[name]}
          </a>
        ))}
      </Header>
      <main>
        {linkError.value && (
          <Notice title="This link could not be opened">
            <p>{linkError.value} Your own work is unchanged.</p>
            <button type="button" onClick={dismissLinkError}>
              Dismiss
            </button>
          </Notice>
        )}
        {storageFailed.value && (
          <Notice title="This browser is not keeping your edits" tone="warn">
            <p>Download the policy before you close the page.</p>
          </Notice>
        )}
        <View />
      </main>
      <footer>Everything runs in this page. Nothing that you paste is sent anywhere.</footer>
    </>
  );
}
