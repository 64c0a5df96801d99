import type { VNode } from 'preact';
import { plural } from '../format.ts';
import { Card } from '../ui/card.tsx';
import { Code } from '../ui/code.tsx';
import { CopyButton } from '../ui/copy-button.tsx';

/** Characters that change a signature and cannot be seen, and spaces that end a line. */
const INVISIBLE = /([\p{Cc}\p{Cf}\u00a0\u2028\u2029]| (?=\r?\n|$))/u;
const NAMES: Record<string, string> = { '\n': 'LF', '\r': 'CR', '\t': 'TAB', ' ': 'SP' };

function nameOf(character: string): string {
  const code = (character.codePointAt(0) as number).toString(16).toUpperCase();
  return NAMES[character] ?? `U+${code.padStart(4, '0')}`;
}

export function SignedString({ bytes }: { bytes: Uint8Array }): VNode {
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
  // Splitting on a captured pattern leaves the matches at the odd places.
  const pieces = text.split(INVISIBLE).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span key={index} class="invisible" data-name={nameOf(piece)}>
        {piece === '\n' && piece}
      </span>
    ),
  );
  return (
    <Card title="The signed string" aside={<CopyButton text={text} label="Copy" />}>
      <Code label="Signed bytes">{pieces}</Code>
      <p class="hint">Exactly these {plural(bytes.length, 'byte')} go into the HMAC.</p>
    </Card>
  );
}
