import type { VNode } from 'preact';
import { capture } from '../result.ts';
import { Code } from '../ui/code.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { makeLink } from './link.ts';

export function LinkPreview(): VNode {
  const { value: link, error } = capture(makeLink);
  if (error) return <ErrorNotice title="No link could be made" error={error} />;
  return (
    <>
      <p>
        The link holds the policy, its model and each view’s settings. It leaves out the signing
        secret and message, and every part of the response that the policy does not read.
      </p>
      <div class="row">
        <input class="grow mono" aria-label="Link" readOnly value={link.url} />
        <CopyButton text={link.url} label="Copy link" />
      </div>
      {link.response && (
        <>
          <h3>The response, as it is shared</h3>
          <Code label="The response, as it is shared">{link.response}</Code>
        </>
      )}
    </>
  );
}
