import { z } from 'zod';
import { ifValid, text, validItems } from '../../shared/parse.ts';
import type { SlashCommand } from '../../shared/slash.ts';
import type { Quirks, Sight } from '../quirks.ts';
import type { Server } from './server.ts';

const Commands = validItems(z.object({ name: z.string(), template: text, agent: text, subtask: ifValid(z.boolean()) }));

const Event = z.object({
  properties: z.object({
    sessionID: z.string(),
    part: ifValid(
      z.object({ type: z.literal('text'), messageID: z.string(), text: z.string(), time: z.undefined().optional() }),
    ),
    info: ifValid(z.object({ id: z.string(), parentID: z.string(), summary: ifValid(z.boolean()), finish: text })),
    status: ifValid(z.object({ type: z.literal('retry'), message: z.string(), next: z.number() })),
  }),
});

export function quirksOf(server: Server): Quirks {
  return {
    hiddenCommands: ['compact'],
    isUnchecked: (command) => isUnchecked(server, command),
    watch: (conversation, listener) =>
      server.watch((event) => {
        const properties = Event.safeParse(event).data?.properties;
        const sight = properties?.sessionID === conversation && sightOf(properties);
        if (sight) listener(sight);
      }),
  };
}

/** Only the model's own texts have a `time`. */
function sightOf({ part, info, status }: z.infer<typeof Event>['properties']): Sight | undefined {
  if (part) return { type: 'stored', messageId: part.messageID, text: part.text };
  if (status) return { type: 'retry', error: status.message, at: status.next };
  if (!info) return undefined;
  const kind = info.summary ? 'summary' : info.finish === 'stop' ? 'closing' : undefined;
  return { type: 'reply', messageId: info.id, to: info.parentID, kind };
}

/**
 * A command may name another agent than ours, which carries the permission. OpenCode also runs any !`command` in its
 * text without asking, after it has put the arguments in.
 */
async function isUnchecked(server: Server, { name, rest }: SlashCommand): Promise<boolean> {
  const command = Commands.parse(await server.read('/command')).find((each) => each.name === name);
  if (!command) return name !== 'compact';
  const { template, agent, subtask } = command;
  if (template === undefined || agent || subtask) return true;
  return (
    template.includes('!`') || /!\$|\$(\d+|ARGUMENTS)`/.test(template) || (rest.includes('!') && rest.includes('`'))
  );
}
