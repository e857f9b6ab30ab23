import { describe, expect, test } from 'vitest';
import { arrangeLane, type RealCli } from './cli.ts';

const DONE = { text: 'All done.' };
const HOUR_MS = 3_600_000;

/** How a turn of every real agent CLI may end, and what must not end it. */
export function describeTurns(cli: RealCli): void {
  describe(`a turn of the real ${cli.name}`, () => {
    test('that says and does nothing is a failure', async () => {
      const { run } = await arrangeLane(cli, () => ({}));
      expect((await run()).failure).toEqual({
        code: 'harness_failed',
        detail: 'the agent neither said nor did anything',
      });
    });

    test('says when the context is full', async () => {
      const { run } = await arrangeLane(cli, [cli.fullContext]);
      expect(await run()).toMatchObject({ answer: '', failure: { code: 'context_full' } });
    });

    // Codex does not retry a 429, and Gemini CLI and OpenCode do not retry a 401.
    const passing = cli.name === 'claude' ? [401, 429] : [cli.name === 'codex' ? 401 : 429];
    test.each(passing)('outlasts a passing %i, and shows it', async (error) => {
      const { run } = await arrangeLane(cli, [{ error, message: 'Try again', once: true }, DONE]);
      const { answer, failure, notices } = await run();
      expect({ answer, failure, notices }).toEqual({
        answer: 'All done.',
        notices: [expect.stringMatching(/Retrying|failed/)],
      });
    });

    test('ends at a long limit, and says when that lifts', async () => {
      const at = Date.now() + 2 * HOUR_MS;
      const { run, model, setup } = await arrangeLane(cli, () => cli.longLimit(at));
      // Only a subscription's limit comes with a time.
      if (cli.name === 'claude') Object.assign(setup.env, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy' });
      const { failure } = await run();
      expect([failure?.code, model.requests.length]).toEqual(['rate_limited', 1]);
      expect(((failure?.resetsAt ?? 0) - at) / HOUR_MS).toBeCloseTo(0, 1);
    });
  });
}
