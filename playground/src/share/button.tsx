import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { lazy } from '../ui/lazy.tsx';

const LinkPreview = lazy(async () => (await import('./preview.tsx')).LinkPreview);

export function ShareButton(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  function open(): void {
    setOpen(true);
    dialog.current?.showModal();
  }
  return (
    <>
      <button type="button" onClick={open}>
        Share
      </button>
      <dialog ref={dialog} aria-labelledby="share-title" onClose={() => setOpen(false)}>
        <div class="card">
          <div class="card-head">
            <h2 id="share-title">Share this scenario</h2>
            <button type="button" onClick={() => dialog.current?.close()}>
              Close
            </button>
          </div>
          {isOpen && <LinkPreview />}
        </div>
      </dialog>
    </>
  );
}
