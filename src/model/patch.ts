/** This avoids the `m` flag, which would take a carriage return inside a file for the start of a line. */
export const FILE_START = /(?<=\n)(?=diff --git )/;

const LOCKFILE = /(^|\/)([^/]*[.-]lock(\.(json|ya?ml|hcl)|b|file)?|npm-shrinkwrap\.json|go\.sum|Package\.resolved)$/;
const BUILT =
  /(^|\/)(dist|vendor|generated|__generated__|__snapshots__)\/|\.(min\.(js|css)|map|snap|pb\.go)$|_pb2\.py$/;
const GENERATED_MARK = /@generated|generated .*do not edit/i;
/** A generator's mark is at the top of its file. */
const TOP_OF_FILE = /^@@ -\d+(?:,\d+)? \+1[ ,].*(?:\n.*){1,5}/m;

/** Splits a patch into one section for each file, in git's order, which is also that of an artifact's `files`. */
export function sectionsOf(patch: string): string[] {
  const sections: string[] = [];
  let last = '';
  for (const section of patch.split(FILE_START).filter(Boolean)) {
    const heading = section.slice(0, section.indexOf('\n'));
    // Git reports a file that became a link as a removal and an addition, under the same heading.
    sections.push(heading === last ? `${sections.pop()}${section}` : section);
    last = heading;
  }
  return sections;
}

/** Whether a tool wrote the file, as far as its name and its section of a patch tell. */
export function isGenerated(path: string, section: string = ''): boolean {
  return LOCKFILE.test(path) || BUILT.test(path) || GENERATED_MARK.test(TOP_OF_FILE.exec(section)?.[0] ?? '');
}
