import { type FileFacts, PATCH_BYTES, type PatchFile } from '../model/patch.ts';
import { type Difference, gitlinkMode, renameDiff, treeEntry } from './diff.ts';
import type { Git } from './git.ts';
import { type GitPath, readable } from './paths.ts';

/** Git is stopped after this much, so that a section or two that do not fit are passed over, but not thousands. */
const READ_BYTES = 2 * PATCH_BYTES;
const BOUNDARY = '\ndiff --git ';
const LINK_MODE = '120000';
const KINDS: Record<string, FileFacts['kind']> = { [LINK_MODE]: 'link', [gitlinkMode]: 'submodule' };

interface Changed extends Difference {
  /** The path before a rename. */
  source?: GitPath;
  /** It changed between a file, a link and a submodule, which git prints as a removal and an addition. */
  isRetyped: boolean;
}

/**
 * A unified diff for people to read, file by file. It holds at most `PATCH_BYTES`, and no file
 * that is larger than that. The files that it leaves out have no section. With no `from`, every file is new.
 */
export async function patch(
  git: Git,
  from: string | undefined,
  to: string,
  paths: string[] = [],
): Promise<PatchFile[]> {
  const command = await renameDiff(git, from, to);
  const literal = paths.map((path) => `:(literal)${path}`);
  // Git takes a file above its threshold for binary, without reading it.
  const sparing = git.withConfig(`core.bigFileThreshold=${PATCH_BYTES}`);
  const changed = parseChanged(await sparing.run([...command(['--raw', '-z']), ...literal]));
  const sections = await fittingSections(sparing.output([...command(['--patch']), ...literal]), changed);
  const isBinary = (file: Changed): boolean => /(^|\n)Binary files /.test(sections.get(file) ?? '');
  for (const file of await oversized(git, changed.filter(isBinary))) sections.delete(file);
  return changed.map((file) => ({
    path: readable(file.path),
    facts: factsOf(file, isBinary(file)),
    section: sections.get(file),
  }));
}

/** Keeps each file's section if there is still room for all of it. */
async function fittingSections(output: AsyncIterable<string>, files: Changed[]): Promise<Map<Changed, string>> {
  const owners = files.flatMap((file) => (file.isRetyped ? [file, file] : [file]));
  const sections = new Map<Changed, string>();
  let [at, read, size, room] = [0, 0, 0, PATCH_BYTES];
  let pieces: string[] = [];
  for await (const { text, endsSection } of piecesOf(output)) {
    read += text.length;
    size += text.length;
    if (size <= room) pieces.push(text);
    else if (read > READ_BYTES) break;
    const file = endsSection ? owners[at++] : undefined;
    if (!file || file === owners[at]) continue;
    if (size <= room) {
      sections.set(file, readable(pieces.join('')));
      room -= size;
    }
    [pieces, size] = [[], 0];
  }
  return sections;
}

/** Cuts output at each file's heading. No line of a file can look like one, since each has a mark before it. */
async function* piecesOf(output: AsyncIterable<string>): AsyncGenerator<{ text: string; endsSection: boolean }> {
  let rest = '';
  for await (const chunk of output) {
    rest += chunk;
    for (let end = rest.indexOf(BOUNDARY) + 1; end > 0; end = rest.indexOf(BOUNDARY) + 1) {
      yield { text: rest.slice(0, end), endsSection: true };
      rest = rest.slice(end);
    }
    // The next chunk may complete a heading that this one began.
    yield { text: rest.slice(0, -BOUNDARY.length), endsSection: false };
    rest = rest.slice(-BOUNDARY.length);
  }
  yield { text: rest, endsSection: true };
}

async function oversized(git: Git, files: Changed[]): Promise<Changed[]> {
  if (files.length === 0) return [];
  const oidsOf = ({ from, to }: Changed): string[] => [from, to].flatMap((side) => side?.oid ?? []);
  const input = Buffer.from(`${files.flatMap(oidsOf).join('\n')}\n`);
  const sizes = await git.run(['cat-file', '--batch-check=%(objectname) %(objectsize)'], input);
  const large = [...sizes.matchAll(/^(\w+) (\d+)$/gm)].filter(([, , size]) => Number(size) > PATCH_BYTES);
  const oids = new Set(large.map(([, oid]) => oid));
  return files.filter((file) => oidsOf(file).some((oid) => oids.has(oid)));
}

function parseChanged(output: string): Changed[] {
  // Only a rename has a score, and two paths.
  const records = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g);
  return [...records].map(([, fromMode, toMode, fromOid, toOid, source, status, path = '']) => ({
    path,
    source,
    from: treeEntry(fromMode, fromOid),
    to: treeEntry(toMode, toOid),
    isRetyped: status === 'T',
  }));
}

function factsOf({ from, to, source }: Changed, isBinary: boolean): FileFacts {
  return {
    status: source ? 'renamed' : !from ? 'added' : !to ? 'deleted' : 'modified',
    kind: KINDS[(to ?? from)?.mode ?? ''] ?? (isBinary ? 'binary' : 'text'),
    from: source && readable(source),
    modes: from && to && from.mode !== to.mode ? [from.mode, to.mode] : undefined,
  };
}
