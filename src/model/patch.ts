/** This avoids the `m` flag, which would take a carriage return inside a file for the start of a line. */
export const FILE_START = /(?<=\n)(?=diff --git )/;

const LOCKFILE = /(^|\/)([^/]*[.-]lock(\.(json|ya?ml|hcl)|b|file)?|npm-shrinkwrap\.json|go\.sum|Package\.resolved)$/;
const BUILT =
  /(^|\/)(dist|vendor|generated|__generated__|__snapshots__)\/|\.(min\.(js|css)|map|snap|pb\.go)$|_pb2\.py$/;
const GENERATED_MARK = /@generated|generated .*do not edit/i;
/** A generator's mark is at the top of its file. */
const TOP_OF_FILE = /^@@ -\d+(?:,\d+)? \+1[ ,].*(?:\n.*){1,5}/m;

/** The most that a patch holds, and the largest file that is compared for one. */
export const PATCH_MB = 4;
export const PATCH_BYTES = PATCH_MB * 1_000_000;

const LEFT_OUT_NAMED = 50;

/** What happened to a file, apart from its lines. */
export interface FileFacts {
  status: 'added' | 'deleted' | 'renamed' | 'modified';
  kind: 'text' | 'binary' | 'link' | 'submodule';
  /** Its name before a rename. */
  from?: string;
  /** Git's modes, if they differ. */
  modes?: [before: string, after: string];
}

export interface PatchFile {
  path: string;
  facts: FileFacts;
  /** Its part of the patch. Absent if it was left out for its size. */
  section?: string;
}

export function patchText(files: readonly Pick<PatchFile, 'section'>[]): string {
  return files.map(({ section = '' }) => section).join('');
}

export function leftOutOf(files: readonly Pick<PatchFile, 'path' | 'section'>[]): string[] {
  return files.filter(({ section }) => section === undefined).map(({ path }) => path);
}

/** A patch for an agent to read. What it lacks is named first, where no later cut takes that away. */
export function patchForAgent(files: readonly PatchFile[]): string {
  const paths = leftOutOf(files);
  if (paths.length === 0) return patchText(files);
  const named = paths.slice(0, LEFT_OUT_NAMED).map((path) => JSON.stringify(path));
  const more = paths.length > named.length ? ` and ${paths.length - named.length} more` : '';
  return `Changed too, but left out by the limit of ${PATCH_MB} MB: ${named.join(', ')}${more}\n${patchText(files)}`;
}

/** Whether a tool wrote the file, as far as its name and its section of a patch tell. */
export function isGenerated(path: string, section: string = ''): boolean {
  return LOCKFILE.test(path) || BUILT.test(path) || GENERATED_MARK.test(TOP_OF_FILE.exec(section)?.[0] ?? '');
}
