import { code, joined, listed, plain, say, type Text } from '../../model/text.ts';
import { lines } from '../../model/view.ts';
import { modeFor, modeNames } from '../../settings/modes.ts';
import { FLAG_NAMES } from '../grammar/flags.ts';
import type { Context, Response } from './context.ts';

export async function help({ settings }: Context): Promise<Response> {
  const config = settings();
  const harnesses = config.harnesses.map(({ name }) => name);
  const [first = 'claude'] = harnesses;
  const item = (typed: string, meaning: Text | undefined): Text => joined([code(typed), meaning], ' ');
  const summary = say`Tell me what to do. I work in a copy, and your checkout changes only when you integrate.`;
  return {
    reply: {
      summary,
      parts: [
        ...lines([
          summary,
          item('fix the flaky login test', say`goes to the usual agent`),
          item(`${first} review`, say`names an agent, then a mode`),
          item('all: why is the build slow?', say`asks every installed agent`),
          say`What you tell me while your task runs goes into that run. ${code('--queue')} makes it wait.`,
        ]),
        ...lines([say`Commands`], 'heading'),
        ...lines([
          item('cancel', say`stops your tasks in this thread, and needs no mention`),
          say`${listed(['integrate', 'discard', 'undo', 'restore', 'resolve', 'retry', 'diff'])} do what the buttons do`,
          say`${code('integrate --as pr')} opens a pull request, if the workspace's ${code('deliver')} lists it. Later tasks add to it, or to what ${code('--branch')} names`,
          say`${listed(['implement', 'fix', 'verify', 'continue <agent>', 'send'])} go on with a plan, a check or an unfinished task`,
          say`${listed(['allow', 'allow all', 'always', 'deny', 'answer <text>'])} reply to an agent that asks`,
          say`${listed(['diff <path>', 'get <path>'])} give one file's changes, or the file itself`,
          say`${listed(['log', 'where'])} give a task's transcript and its folder`,
          item('mine', say`lists your open work in every thread`),
          say`${listed(['status', 'history'])} show what is going on and what has been`,
          Object.keys(config.schedules).length > 0 && item('schedules', say`lists what runs at set times`),
          item('use <workspace|agent>', say`switches this thread`),
          item('new', say`begins a new conversation`),
        ]),
        ...lines(
          [say`Add an agent or a task id where there is a choice, as in ${code(`integrate ${first}`)}.`],
          'muted',
        ),
        ...lines([say`Modes`], 'heading'),
        ...lines(
          modeNames(config.modes).map((name) => item(name, describe(modeFor(config.modes, name, {})?.description))),
        ),
        ...lines([say`Names and flags`], 'heading'),
        ...lines([
          say`Agents: ${listed(harnesses)}`,
          config.workspaces.length > 0 && say`Workspaces: ${listed(config.workspaces.map(({ name }) => name))}`,
          say`Flags, before the task: ${listed(FLAG_NAMES)}`,
        ]),
      ],
    },
  };
}

/** The descriptions of the built-in modes, repeated here as `say` phrases so that they are translated. */
const BUILT_IN_DESCRIPTIONS: readonly Text[] = [
  say`Split the work among other agents, and combine it`,
  say`Compare the results of a fan-out, and recommend one`,
  say`Write or update documentation`,
  say`Any question or change`,
  say`Build a feature or fix a fault, with tests`,
  say`Work out how to do something, without doing it`,
  say`Review changes without touching them`,
  say`Look for vulnerabilities without touching anything`,
];

function describe(description: string | undefined): Text | undefined {
  return BUILT_IN_DESCRIPTIONS.find((phrase) => plain(phrase) === description) ?? description;
}
