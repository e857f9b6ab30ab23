import { parseCommand } from '../bot/grammar/command.ts';
import { parseRequest, type Vocabulary } from '../bot/grammar/request.ts';
import { Refusal, type Request } from '../model/request.ts';
import { code, listed, say } from '../model/text.ts';
import { byName } from '../settings/config.ts';
import type { Member } from './fleet.ts';

/** Which host a new thread goes to. */

const HOST_FLAG = /(?<=^|\s)(?:--|[—–]-?)host(?:[=\s]+([\p{L}\p{N}_.-]+)[,:，：]?(?:\s+|$)|\s*$)/iu;

export interface Wish {
  person: string;
  channel: string;
  host?: string;
  workspace?: string;
  harnesses?: Request['harnesses'];
}

export function vocabularyOf(members: readonly Member[]): Vocabulary {
  return {
    harnesses: members.flatMap(({ harnesses }) => harnesses.map(({ name }) => name)),
    modes: members.flatMap(({ modes }) => modes),
  };
}

/** `--host` is the gateway's own flag, and a host never sees it. Like any flag, it counts only before the task's words. */
export function takeHostFlag(text: string, vocabulary: Vocabulary): { text: string; host?: string } {
  const found = HOST_FLAG.exec(text);
  if (!found) return { text };
  const before = text.slice(0, found.index);
  if (!isAllHead(before, vocabulary)) return { text };
  if (!found[1])
    throw new Refusal(
      'bad_request',
      say`${code('--host')} ${say`needs a value`}. Write it like ${code('--host build-box')}.`,
    );
  return { text: before + text.slice(found.index + found[0].length), host: found[1] };
}

/** What a message says about where it should run, and whether it ties its thread to that place. */
export function wishIn(
  text: string,
  vocabulary: Vocabulary,
  members: readonly Member[],
): Partial<Wish> & { binds: boolean } {
  const names = members.flatMap(({ workspaces }) => workspaces);
  const command = parseCommand(
    text,
    vocabulary.harnesses,
    names.map(({ name }) => name),
  );
  if (command) return { binds: command.name === 'use', workspace: byName(names, command.target)?.name };
  const { workspace, harnesses } = parseRequest(text, vocabulary);
  return { binds: true, workspace, harnesses };
}

/** The least busy that will do. One that is online comes first, and then one that has the harnesses. */
export function chooseHost(
  wish: Wish & { binds: boolean },
  members: readonly Member[],
  isOnline: (member: Member) => boolean,
): Member {
  const admitting = members.filter(({ access }) => [...access.users, ...access.admins].includes(wish.person));
  const named = admitting.filter(
    ({ host }) => wish.host === undefined || host.toLowerCase() === wish.host.toLowerCase(),
  );
  if (named.length === 0) throw nobody(wish, members, admitting);
  const fitting = wish.binds ? withWorkspace(wish, named) : named;
  const wanted = Array.isArray(wish.harnesses) ? wish.harnesses : [];
  const lacking = ({ harnesses }: Member): number =>
    wanted.filter((name) => byName(harnesses, name)?.version === undefined).length;
  const load = ({ slots, routed }: Member): number => (slots.busy + slots.queued + routed + 1) / slots.total;
  const [best] = fitting.toSorted(
    (a, b) => Number(isOnline(b)) - Number(isOnline(a)) || lacking(a) - lacking(b) || load(a) - load(b),
  );
  if (best) return best;
  const known = [...new Set(named.flatMap(({ workspaces }) => workspaces.map(({ name }) => name)))];
  throw new Refusal(
    'bad_request',
    say`There is no workspace ${code(wish.workspace ?? '')}, only ${listed(known)}. Try ${code(`use ${known[0]}`)}.`,
  );
}

/** Load may choose the machine, but never the repository. */
function withWorkspace({ workspace, channel }: Wish, members: readonly Member[]): Member[] {
  if (workspace) return members.filter(({ workspaces }) => byName(workspaces, workspace));
  const boundOn = ({ workspaces }: Member): string | undefined =>
    workspaces.find(({ channels }) => channels.includes(channel))?.name;
  const usualOn = (member: Member): string | undefined => boundOn(member) ?? member.workspaces[0]?.name;
  const choices = [
    ...new Set(members.flatMap((member) => (members.some(boundOn) ? boundOn(member) : usualOn(member)) ?? [])),
  ];
  if (choices.length < 2) return members.filter((member) => usualOn(member) === choices[0]);
  throw new Refusal(
    'ambiguous',
    say`Which workspace: ${listed(choices)}? Begin with ${code(`--workspace ${choices[0]}`)}.`,
  );
}

function nobody({ host, person }: Wish, members: readonly Member[], admitting: readonly Member[]): Refusal {
  if (members.length === 0) return new Refusal('unavailable', say`No host has connected to the gateway yet.`);
  if (host === undefined || admitting.length === 0) {
    return new Refusal(
      'not_allowed',
      say`No host admits you. Its owner can add your id, ${code(person)}, to its ${code('access.users')}.`,
    );
  }
  const yours = admitting.map((member) => member.host);
  return new Refusal('bad_request', say`${code(host)} is not a host that you may use. Those are ${listed(yours)}.`);
}

/** Whether a flag that followed this text would be read as one. */
function isAllHead(text: string, vocabulary: Vocabulary): boolean {
  const probe = /no-queue/i.test(text) ? '--danger' : '--no-queue';
  try {
    const { objective, modeWord = '' } = parseRequest(`${text} ${probe}`, vocabulary);
    return !/[\p{L}\p{N}]/u.test(objective.slice(modeWord.length));
  } catch {
    return false;
  }
}
