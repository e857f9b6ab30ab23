import { idAfterVerb, parseCommand } from '../bot/grammar/command.ts';
import { parseRequest, type Vocabulary } from '../bot/grammar/request.ts';
import type { Arrival } from '../bot/intake/intake.ts';
import { Refusal, type Request } from '../model/request.ts';
import { code, listed, say } from '../model/text.ts';
import { byName } from '../settings/config.ts';
import { type Fleet, type KnownHost, schedulesOf } from './fleet.ts';

const HOST_FLAG = /(?<=^|\s)(?:--|[—–]-?)host(?:[=\s]+([\p{L}\p{N}_.-]+)[,:，：]?(?:\s+|$)|\s*$)/iu;

/** What decides which host a new thread goes to. */
interface Needs {
  person: string;
  channel: string;
  host?: string;
  workspace?: string;
  harnesses?: Request['harnesses'];
  /** A request or `use` ties its thread to the host. Other commands, such as `help`, can go to any host. */
  pinsThread: boolean;
}

export function vocabularyOf(hosts: readonly KnownHost[]): Vocabulary {
  return {
    harnesses: hosts.flatMap(({ harnesses }) => harnesses.map(({ name }) => name)),
    modes: hosts.flatMap(({ modes }) => modes),
  };
}

/** `--host` is the gateway's own flag, and a host never sees it. Like any flag, it counts only before the task's words. */
export function takeHostFlag(text: string, vocabulary: Vocabulary): { text: string; host?: string } {
  const found = HOST_FLAG.exec(text);
  if (!found) return { text };
  const before = text.slice(0, found.index);
  if (!isBeforeObjective(before, vocabulary)) return { text };
  if (!found[1])
    throw new Refusal(
      'bad_request',
      say`${code('--host')} ${say`needs a value`}. Write it like ${code('--host build-box')}.`,
    );
  return { text: before + text.slice(found.index + found[0].length), host: found[1] };
}

/** What a message needs of its host. */
export function needsOf(
  text: string,
  hosts: readonly KnownHost[],
): Pick<Needs, 'pinsThread' | 'workspace' | 'harnesses'> {
  const vocabulary = vocabularyOf(hosts);
  const workspaces = hosts.flatMap((host) => host.workspaces);
  const names = workspaces.map(({ name }) => name);
  const command = parseCommand(text, vocabulary.harnesses, names);
  if (command) return { pinsThread: command.name === 'use', workspace: byName(workspaces, command.target)?.name };
  const { workspace, harnesses } = parseRequest(text, vocabulary);
  return { pinsThread: true, workspace, harnesses };
}

/** Of the hosts that admit the person and have the workspace: one that is up, then has the harnesses, then is least busy. */
export function chooseHost(needs: Needs, fleet: Pick<Fleet, 'all' | 'isLikelyUp'>): KnownHost {
  const hosts = fleet.all();
  const isUp = (host: KnownHost): number => Number(fleet.isLikelyUp(host));
  const admitting = hostsAdmitting(needs.person, hosts);
  const named = admitting.filter(
    ({ host }) => needs.host === undefined || host.toLowerCase() === needs.host.toLowerCase(),
  );
  if (named.length === 0) throw noHostRefusal(needs, hosts, admitting);
  const fitting = needs.pinsThread ? withWorkspace(needs, named) : named;
  const wanted = Array.isArray(needs.harnesses) ? needs.harnesses : [];
  const lacking = ({ harnesses }: KnownHost): number =>
    wanted.filter((name) => byName(harnesses, name)?.version === undefined).length;
  const load = ({ slots, routed }: KnownHost): number => (slots.busy + slots.queued + routed + 1) / slots.total;
  const [best] = fitting.toSorted((a, b) => isUp(b) - isUp(a) || lacking(a) - lacking(b) || load(a) - load(b));
  if (best) return best;
  const known = [...new Set(named.flatMap(({ workspaces }) => workspaces.map(({ name }) => name)))];
  throw new Refusal(
    'bad_request',
    say`There is no workspace ${code(needs.workspace ?? '')}, only ${listed(known)}. Try ${code(`use ${known[0]}`)}.`,
  );
}

function hostsAdmitting(person: string, hosts: readonly KnownHost[]): KnownHost[] {
  return hosts.filter(({ access }) => [...access.users, ...access.admins].includes(person));
}

/** The hosts for a command that is not about its thread. With none, it goes wherever any other would. */
export function hostsAsked({ command, person, thread }: Arrival, hosts: readonly KnownHost[]): string[] {
  // A host of edition 1 would take the word for a task.
  if (command?.name === 'mine')
    return hostsAdmitting(person, hosts).flatMap(({ host, edition }) => (edition ? host : []));
  if (command?.name !== 'schedules') return [];
  const schedules = hostsAdmitting(person, hosts).flatMap((known) =>
    schedulesOf(known, hosts).map((schedule) => ({ ...schedule, host: known.host })),
  );
  const named = schedules.filter((schedule) => !command.argument || byName([schedule], command.argument));
  const here = named.filter(({ channel }) => channel === thread.channel);
  const asked = [...new Set((command.argument && here.length > 0 ? here : named).map(({ host }) => host))];
  if (!command.target || asked.length < 2) return asked;
  throw new Refusal('ambiguous', say`That fits schedules on ${listed(asked)}. Name the schedule, in its own channel.`);
}

/** The thread's own host, unless the command names a task that only another has. That host decides who may act on it. */
export function hostOfTask(
  arrival: Arrival,
  pinned: string | undefined,
  hosts: readonly KnownHost[],
): string | undefined {
  const { command, person } = arrival;
  const target = command ? command.target : 'text' in arrival ? idAfterVerb(arrival.text) : undefined;
  const [id = ''] = target?.split('/') ?? [];
  const owners = hostsAdmitting(person, hosts).flatMap(({ host, tasks }) => (tasks?.includes(id) ? host : []));
  return owners.find((host) => host === pinned) ?? owners[0] ?? pinned;
}

/** The hosts with the workspace that is meant. If their defaults differ it asks, or load would pick the repository. */
function withWorkspace({ workspace, channel }: Needs, hosts: readonly KnownHost[]): KnownHost[] {
  if (workspace) return hosts.filter(({ workspaces }) => byName(workspaces, workspace));
  const boundOn = ({ workspaces }: KnownHost): string | undefined =>
    workspaces.find(({ channels }) => channels.includes(channel))?.name;
  const defaultOn = (host: KnownHost): string | undefined => boundOn(host) ?? host.workspaces[0]?.name;
  const choices = [...new Set(hosts.flatMap((host) => (hosts.some(boundOn) ? boundOn(host) : defaultOn(host)) ?? []))];
  if (choices.length < 2) return hosts.filter((host) => defaultOn(host) === choices[0]);
  throw new Refusal(
    'ambiguous',
    say`Which workspace: ${listed(choices)}? Begin with ${code(`--workspace ${choices[0]}`)}.`,
  );
}

function noHostRefusal({ host, person }: Needs, hosts: readonly KnownHost[], admitting: readonly KnownHost[]): Refusal {
  if (hosts.length === 0) return new Refusal('unavailable', say`No host has connected to the gateway yet.`);
  if (host === undefined || admitting.length === 0) {
    return new Refusal(
      'not_allowed',
      say`No host admits you. Its owner can add your id, ${code(person)}, to its ${code('access.users')}.`,
    );
  }
  const yours = admitting.map((one) => one.host);
  return new Refusal('bad_request', say`${code(host)} is not a host that you may use. Those are ${listed(yours)}.`);
}

/** Whether a flag that followed this text would be read as one. */
function isBeforeObjective(text: string, vocabulary: Vocabulary): boolean {
  const probe = /no-queue/i.test(text) ? '--danger' : '--no-queue';
  try {
    const { objective, modeWord = '' } = parseRequest(`${text} ${probe}`, vocabulary);
    return !/[\p{L}\p{N}]/u.test(objective.slice(modeWord.length));
  } catch {
    return false;
  }
}
