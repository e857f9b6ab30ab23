import type { Dirent } from 'node:fs';
import { extname } from 'node:path';
import { isManifest } from '../setup/manifests.ts';

/** The folder that an entry is in. */
interface Place {
  siblings: string[];
  isTop: boolean;
  isMixed: boolean;
}

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const TOOL_NAMES = words(`
  node_modules bower_components .pnpm-store .yarn .npm .pnp.cjs .pnp.loader.mjs .next .nuxt .output .svelte-kit .astro
  .angular .docusaurus .expo .turbo .nx .vite .vercel .wrangler .nyc_output next-env.d.ts playwright-report test-results
  __pycache__ __pypackages__ .venv .tox .nox .eggs .hypothesis .ipynb_checkpoints htmlcov .gradle .kotlin .bundle .build
  .dart_tool .terraform .stack-work dist-newstyle zig-out _build Pods DerivedData CMakeFiles .DS_Store Thumbs.db`);
const TOOL_PATTERN =
  /^\.(.*cache|coverage(\..*)?)$|^(cmake-build|bazel)-|\.(py[co]|egg-info|class|o|obj|a|so|dylib|dll|exe|tsbuildinfo|log|pid|swp)$/;

/** Source folders have these names too, as in `src/build/`, so they count only at the top of a project. */
const OUTPUT_NAMES = words(`
  build dist out target obj coverage coverage.xml coverage.out lcov.info junit.xml vendor deps _site log logs`);

/** At the top of a project these hold output, but also scripts and notes that were written by hand. */
const MIXED_NAMES = words('bin tmp');

/** A folder that holds one of these is a cache, a Python environment or a build tree, whatever its name. */
const MARKERS = words('CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt');

/** Whether an ignored file or folder is, by its name, an installed dependency, a cache or build output. */
export function isGenerated(entry: Dirent, place: Place): boolean {
  const { name } = entry;
  if (TOOL_NAMES.has(name) || TOOL_PATTERN.test(name)) return true;
  // A compiled program has no extension, and tools put the rest of their output in subfolders.
  if (place.isMixed) return entry.isDirectory() || extname(name) === '';
  return OUTPUT_NAMES.has(name) && isProjectTop(place);
}

export function isMixedFolder(name: string, place: Place): boolean {
  return MIXED_NAMES.has(name) && isProjectTop(place);
}

function isProjectTop({ siblings, isTop }: Place): boolean {
  return isTop || siblings.some(isManifest);
}

export function marksGenerated(name: string): boolean {
  return MARKERS.has(name);
}
