import { Refusal } from '../../model/request.ts';
import { code, listed, say } from '../../model/text.ts';
import { MAIN_THREAD } from '../../model/thread.ts';
import { textView } from '../../model/view.ts';
import { byName } from '../../settings/config.ts';
import type { Arguments, Context, Response } from './context.ts';

export async function use(context: Context, { target }: Arguments): Promise<Response> {
  const { workspaces, harnesses } = context.settings();
  const [workspace, harness] = [byName(workspaces, target), byName(harnesses, target)];
  if (workspace) {
    await context.manager.preferences.useWorkspace(context, workspace.name);
    return { reply: textView(say`This thread now works in ${code(workspace.name)}.`) };
  }
  if (harness) {
    await context.manager.preferences.useHarness(context, harness.name);
    return { reply: textView(say`Requests in this thread now go to ${code(harness.name)}.`) };
  }
  const names = [...workspaces, ...harnesses].map(({ name }) => name);
  const fault = target ? say`There is no workspace or agent ${code(target)}.` : say`Use what?`;
  const task = target ? say` If you meant it as a task, say a little more.` : '';
  throw new Refusal(
    'bad_request',
    say`${fault} Choose from ${listed(names)}, as in ${code(`use ${names[0]}`)}.${task}`,
  );
}

export async function newConversation(context: Context): Promise<Response> {
  await context.manager.preferences.newConversation(context);
  const kept =
    context.thread.id === MAIN_THREAD
      ? say`Pending changes stay, but it starts without them.`
      : say`Pending changes stay, and ${code('--fresh')} starts without them.`;
  return {
    reply: textView(say`The next request here begins a new conversation, and nothing is allowed for always. ${kept}`),
  };
}
