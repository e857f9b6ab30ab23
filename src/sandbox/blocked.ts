import { dirname, relative } from 'node:path';
import { type Note, noteOn } from '../model/note.ts';
import type { Access } from '../ports/sandbox.ts';
import { isWithin, resolveLinks } from '../process/paths.ts';
import { fromHome } from '../settings/files.ts';
import { escapeControls } from '../util/strings.ts';
import { isWithinAny, type Site } from './files.ts';
import type { Refusal, Rules } from './wire.ts';

/** Tools try these in passing, and go on as well without. */
const HARMLESS = ['/__pycache__', '/_tmp_', '/.config/configstore', '/.config/go', '/.local/state/pnpm'];

interface Write {
  path: string;
  /** Whether the row proposes it for `allowWrite`. */
  mayOpen: boolean;
}

/** What the row says of a launch's refusals. Each is named as the config would have to name it. */
export function blockedNotes(refusals: readonly Refusal[], site: Site, rules: Rules, access: Access): Note[] {
  const unneeded = [...HARMLESS, ...(access.unneeded ?? [])];
  const hosts = refusals.flatMap((each) => ('host' in each && !unneeded.includes(each.host) ? nameOf(each) : []));
  const writes = refusals.flatMap((each) => {
    if (!('path' in each) || unneeded.some((part) => part.includes('/') && each.path.includes(part))) return [];
    return writeOf(each, site, rules, access) ?? [];
  });
  const paths = (mayOpen: boolean): string[] => {
    const all = [...new Set(writes.filter((write) => write.mayOpen === mayOpen).map(({ path }) => path))];
    const outermost = all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)));
    return outermost.map((path) =>
      isWithin(site.top, path) ? relative(site.directory, path) || '.' : fromHome(path, { HOME: site.home }),
    );
  };
  return [
    ...hosts.map((host): Note => ({ code: 'blocked_host', detail: escapeControls(host) })),
    ...paths(true).map((path): Note => ({ code: 'blocked_write', detail: escapeControls(path) })),
    ...noteOn('blocked_always', paths(false)),
  ];
}

function nameOf({ host, port = 443 }: { host: string; port?: number }): string {
  return port === 80 || port === 443 ? host : `${host}:${port}`;
}

function writeOf(
  refusal: { path: string; isFolder: boolean },
  site: Site,
  rules: Rules,
  access: Access,
): Write | undefined {
  const { top, home } = site;
  const path = resolveLinks(refusal.path);
  if (isWithin(top, path) && !site.isWritable) return { path, mayOpen: false };
  const guarded = rules.denyWrite.find((each) => isWithin(each, path));
  if (guarded) return { path: guarded, mayOpen: isWithin(top, guarded) && !guarded.endsWith('/.git') };
  // The first went through a link to where it may write. The second is the CLI's own housekeeping.
  if (isWithinAny([...rules.allowWrite, ...(access.homes ?? []).map(resolveLinks)], path)) return undefined;
  // No line is proposed that would open secrets, or a folder as wide as the home.
  const folder = refusal.isFolder ? path : dirname(path);
  const mayOpen = ![home, top].some((each) => isWithin(folder, each)) && !isWithinAny(rules.denyRead, path);
  return { path: mayOpen ? folder : path, mayOpen };
}
