import type { TaskState } from '../../../model/task.ts';
import { code } from '../../../model/text.ts';
import { type Body, type Button, lines, type Row, type View } from '../../../model/view.ts';

/** No command has this name, so a sample's button does nothing if it is pressed once the bot runs again. */
export const SAMPLE_ACTION = 'doctor-sample';

const ANSWER = `**Found it.** The limiter counted *each* retry. See \`login.ts\` and https://example.com/spec.

1. Count a request once
   - 中文, “quotes”, <tags> & @here stay as they are
2. Add a test

| Route | ms |
| --- | --: |
| /login | 84 |

> A quotation

\`\`\`ts
if (attempts > 5) return tooMany();
\`\`\``;

const DIFF = '--- a/login.ts\n+++ b/login.ts\n@@ -1 +1 @@\n-attempts += retries;\n+attempts += 1;';

function button(label: string, more: Partial<Button> = {}): Button {
  return { label, action: SAMPLE_ACTION, ...more };
}

function row(state: TaskState, title: string, more: Partial<Row>): Row {
  return { kind: 'row', id: title, state, title, details: [], bodies: [], buttons: [], ...more };
}

function body(text: string, more: Partial<Body> = {}): Body {
  return { kind: 'body', format: 'markdown', text, fileName: 'answer.md', ...more };
}

function board(name: string, ...rows: Row[]): { name: string; view: View } {
  return { name, view: { summary: `Sample: ${name}`, parts: [...lines([`Sample: ${name}`], 'heading'), ...rows] } };
}

const DECISIONS = [
  button('Integrate', { style: 'primary' }),
  button('Diff'),
  button('Discard', { style: 'danger', confirm: 'Discard these changes?' }),
];
const FINISHED = row('succeeded', '✓ claude 0:38', {
  details: lines(['3 files +84 −6'], 'muted'),
  bodies: [body(ANSWER)],
  buttons: DECISIONS,
});
const FAILED = row('failed', '✗ codex 1:02', {
  details: lines(['The check failed'], 'warning'),
  bodies: [body(DIFF, { format: 'code', language: 'diff', fileName: 'changes.diff' })],
  buttons: [button('Fix'), button('Retry')],
});

/** Between them they have every part of a view, and the largest message that an adapter makes. */
export const SAMPLE_BOARDS = [
  board(
    'running',
    row('running', '● claude 0:12', {
      details: lines([['Running ', code('npm test')]], 'muted'),
      buttons: [button('Cancel')],
    }),
  ),
  board(
    'asking',
    row('running', '? claude wants to run', {
      details: lines([code('npm install')], 'quote'),
      buttons: [button('Allow', { style: 'primary' }), button('Deny')],
    }),
  ),
  board('finished', FINISHED),
  board('failed', FAILED),
  board('side by side', FINISHED, FAILED, row('queued', '○ gemini', {})),
  board('too long', { ...FINISHED, bodies: [body('A long answer is shortened to fit. '.repeat(1000))] }),
];
