import { stripVTControlCharacters, styleText } from 'node:util';
import { plain, type Text } from '../../model/text.ts';
import { type Body, contentOf, type Line, type Part, type View } from '../../model/view.ts';

type Style = Parameters<typeof styleText>[0];

const TONES: Record<NonNullable<Line['tone']>, { mark: string; style: Style }> = {
  heading: { mark: '', style: 'bold' },
  quote: { mark: '> ', style: 'italic' },
  muted: { mark: '', style: 'dim' },
  warning: { mark: '! ', style: 'yellow' },
};

/** A view as text. `hint` says how to type a button's action, and without it the buttons are left out. */
export function draw({ parts }: View, hint?: (action: string) => string): string {
  return parts.flatMap((part) => linesOf(part, hint)).join('\n');
}

/** A harness's output could otherwise move the cursor, or set the clipboard. */
export function stripControlCodes(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])\p{Cc}/gu, '');
}

function linesOf(part: Part, hint?: (action: string) => string): string[] {
  switch (part.kind) {
    case 'line': {
      const tone = part.tone && TONES[part.tone];
      return [tone ? paint(tone.style, tone.mark + wordsOf(part.text)) : wordsOf(part.text)];
    }
    case 'body':
      return ['', ...bodyOf(part)];
    case 'buttons':
      return [];
    case 'row': {
      const colour = part.state === 'succeeded' ? 'green' : part.state === 'running' ? 'cyan' : 'red';
      const actions = hint && part.buttons.length > 0 ? ['', ...part.buttons.map(({ action }) => hint(action))] : [];
      const inner = contentOf(part).flatMap((inside) =>
        inside.kind === 'body' && inside.leads ? [...bodyOf(inside), ''] : linesOf(inside),
      );
      const title = paint(part.state === 'queued' ? 'dim' : colour, wordsOf(part.title).replaceAll('`', ''));
      if (inner.at(-1) === '') inner.pop();
      const rest = [...inner, ...actions.map((line) => line && paint('dim', line))];
      return ['', title, ...rest.map((line) => line && `  ${line}`)];
    }
  }
}

function bodyOf({ text, format }: Body): string[] {
  const lines = stripControlCodes(text).split('\n');
  return format === 'code' ? lines.map((line) => paint('dim', `│ ${line}`)) : lines;
}

function wordsOf(text: Text): string {
  return stripControlCodes(plain(text));
}

function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
