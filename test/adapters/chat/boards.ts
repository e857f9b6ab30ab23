import fc from 'fast-check';
import { boardOf } from '../../../src/board/view/board.ts';
import { IntegrationFailure } from '../../../src/model/artifact.ts';
import { Verdict } from '../../../src/model/ask.ts';
import { Permission } from '../../../src/model/brief.ts';
import { TaskFailure } from '../../../src/model/failure.ts';
import { Note } from '../../../src/model/note.ts';
import { type Task, Verification } from '../../../src/model/task.ts';
import type { Body, Button, View } from '../../../src/model/view.ts';
import { settle } from '../../../src/store/transitions.ts';
import { boardContext, task, turn } from '../../board/fixture.ts';

/** For `fc.assert`. Every run tries the same cases, unless SEED names others. Shrinking a board takes minutes. */
export const SEEDED = { seed: Number(process.env.SEED ?? 1), endOnFailure: true };

const ROWS = 12;

const PIECES = [
  // Slack's markup, then Feishu's.
  ...['<!channel>', '<!here|here>', '<@UBOB>', '<!subteam^S1>', '@here', '<#C1>', '<https://a.example|b>', ':smile:'],
  ...['<at id=all></at>', '<at user_id="all">all</at>', '<at email=a@b.example></at>', '@_all', '@_user_1'],
  ...["<font color='red'>", '</font>', '<person id=ou_bob></person>', '<a href="https://a.example">', '<hr>'],
  ...['&lt;at id=all&gt;&lt;/at&gt;', '&#60;!channel&#62;', '&', '<', '>', '"', '\\', '{{name}}'],
  // Markdown.
  ...['[a](https://b.example)', '![a](img_v2_x)', '**', '*', '_', '~~', '`', '\n```\n', '\n~~~\n', '\n', '\n\n'],
  ...['\n- ', '\n  1. ', '\n> ', '\n# ', '\n---\n', '\n\n|a|b|\n|-|-|\n|', '|', ' ', '\t', '\r\n'],
  // Scripts, and what is no text at all.
  ...[
    'word',
    '重点。',
    '**注意：**',
    'テスト',
    '한글',
    'مرحبا',
    'हिन्दी',
    '👩‍👩‍👧',
    '𠮷',
    '\u202e',
    '\u2028',
    '\ud83d',
    '\0',
  ],
];

const phrase = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 3 }, fc.string({ unit: 'binary', maxLength: 4 })))
  .map((pieces) => pieces.join(''));

/** Any text in any script, full of markup, from empty to tens of kilobytes. */
export const anyString: fc.Arbitrary<string> = fc
  .tuple(phrase, fc.constantFrom(1, 1, 1, 10, 400))
  .map(([text, times]) => text.repeat(times));

function maybe<T>(value: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> {
  return fc.option(value, { nil: undefined, freq: 2 });
}

function few<T>(value: fc.Arbitrary<T>, maxLength: number): fc.Arbitrary<T[]> {
  return fc.array(value, { maxLength });
}

function oneOf<T>({ options }: { options: T[] }): fc.Arbitrary<T> {
  return fc.constantFrom(...options);
}

function artifactsBy(person: string) {
  const obstacle = fc.record({
    code: oneOf(IntegrationFailure.shape.code),
    files: few(phrase, 12),
    detail: maybe(anyString),
  });
  const action = fc.constantFrom('integrate', 'undo', 'discard', 'restore');
  return fc.record({
    commit: fc.constant('c'),
    tree: fc.constantFrom('a', 'b', 'c'),
    files: few(fc.record({ path: fc.oneof(anyString, fc.constant('a.ts')), added: fc.nat(), removed: fc.nat() }), 7),
    state: fc.constantFrom('pending', 'integrated', 'discarded', 'superseded'),
    since: fc.constant(0),
    decisions: few(fc.record({ action, by: fc.constant(person), at: fc.constant(0), obstacle: maybe(obstacle) }), 2),
  });
}

function tasksOf(person: string): fc.Arbitrary<Task> {
  const verdict = fc.record({ how: oneOf(Verdict.shape.how), by: fc.constant(person), answer: anyString });
  const ask = { tool: maybe(phrase), text: anyString, choices: few(phrase, 3), at: fc.nat(), verdict: maybe(verdict) };
  const usage = fc.record({ costUsd: maybe(fc.nat(9999).map((cents) => cents / 100)), inputTokens: maybe(fc.nat()) });
  const fields = fc.record({
    request: fc.constantFrom('first', 'first', 'second', 'third'),
    harness: phrase,
    workspace: fc.record({ name: phrase, path: fc.constant('/shop'), git: fc.boolean() }),
    brief: fc.record({
      objective: anyString,
      mode: phrase,
      instructions: fc.constant(''),
      permission: oneOf(Permission),
      verify: fc.record({ command: anyString, asked: fc.boolean() }),
    }),
    runs: few(fc.record({ model: maybe(anyString), effort: maybe(phrase), usage }), 2),
    answer: maybe(anyString),
    notes: few(fc.record({ code: oneOf(Note.shape.code), detail: anyString }), 3),
    asks: few(fc.record(ask), 2),
    artifact: maybe(artifactsBy(person)),
    verification: maybe(fc.record({ result: oneOf(Verification.shape.result), output: anyString })),
    cancelledBy: fc.constantFrom(undefined, undefined, undefined, person),
  });
  const failure = fc.record({ code: oneOf(TaskFailure.shape.code), detail: maybe(anyString), remedy: maybe(phrase) });
  return fc
    .tuple(fields, fc.constantFrom('queued', 'running', 'settled', 'settled'), maybe(failure))
    .map(([more, stage, failure]) => {
      const made = task('claude', {
        ...more,
        person,
        phase: stage === 'queued' ? 'queued' : 'working',
        startedAt: stage === 'queued' ? undefined : 0,
      });
      return stage === 'settled' ? settle(failure).applyTo(made, 38_000) : { ...made, state: stage };
    });
}

/** Any board of up to 12 rows, half of them full. `person` did all that was done, so it may mention nobody else. */
export function anyBoard(person: string): fc.Arbitrary<View> {
  const tasks = fc
    .oneof(fc.constant(ROWS), fc.integer({ min: 1, max: ROWS }))
    .chain((rows) => fc.array(tasksOf(person), { minLength: rows, maxLength: rows }));
  const activity = fc.record({
    doing: fc.constantFrom('working', 'thinking', 'verifying'),
    steps: few(fc.record({ kind: fc.constant('tool'), text: anyString }), 4),
    earlier: fc.nat(99),
  });
  return fc.tuple(tasks, maybe(activity)).map(([all, now]) => {
    const numbered = all.map((one, at) => ({ ...one, id: `t${String(at).padStart(4, '0')}` }));
    return boardOf(turn(...numbered), boardContext(now));
  });
}

export function buttonsOf({ parts }: View): Button[] {
  return parts.flatMap((part) => ('buttons' in part ? part.buttons : []));
}

export function bodiesOf({ parts }: View): Body[] {
  return parts.flatMap((part) => (part.kind === 'row' ? part.bodies : part.kind === 'body' ? [part] : []));
}
