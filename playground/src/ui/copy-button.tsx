import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

const FEEDBACK_MS = 2000;

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [feedback, setFeedback] = useState<string | undefined>(undefined);
  useEffect(() => {
    if (feedback === undefined) return undefined;
    const timer = setTimeout(() => setFeedback(undefined), FEEDBACK_MS);
    return () => clearTimeout(timer);
  }, [feedback]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setFeedback('Copied');
    } catch {
      setFeedback('Blocked: copy it by hand');
    }
  }
  return (
    <button type="button" aria-live="polite" onClick={copy}>
      {feedback ?? label}
    </button>
  );
}
