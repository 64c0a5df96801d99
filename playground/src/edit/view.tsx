import type { VNode } from 'preact';
import { modelText } from '../state/model.ts';
import { policy } from '../state/workspace.ts';
import { currentSetup, MissingModel } from '../timeline/setup.tsx';
import { Intro } from '../ui/card.tsx';
import { Notice } from '../ui/notice.tsx';
import { Documents } from './documents.tsx';
import { ProofCard } from './proof.tsx';
import { SimulationCard } from './simulation.tsx';

function Checks(): VNode {
  const setup = currentSetup();
  if (setup) {
    return (
      <>
        <ProofCard setup={setup} />
        <SimulationCard setup={setup} />
      </>
    );
  }
  if (!policy.value.error && modelText.value === undefined) return <MissingModel />;
  return (
    <Notice title="Nothing to prove yet" tone="plain">
      <p>Mend the {policy.value.error ? 'policy' : 'model'} first. Your edits are kept.</p>
    </Notice>
  );
}

export function EditView(): VNode {
  return (
    <>
      <Intro title="Can this policy pay twice?">
        Edit it, then check it against a model of the provider. Decide and Timeline follow your
        edits.
      </Intro>
      <div class="columns halves">
        <Documents />
        <div class="stack">
          <Checks />
        </div>
      </div>
    </>
  );
}
