import type { VNode } from 'preact';
import { ErrorNotice } from './notice.tsx';

export function BrokenPolicy({ error }: { error: Error }): VNode {
  return (
    <ErrorNotice title="The policy cannot be used yet" error={error}>
      <a href="#edit">Mend it in the editor</a>
    </ErrorNotice>
  );
}
