import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import type { Harness } from '../ports/harness.ts';
import type { NewTree } from '../process/tree.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';

const DETECT_TIMEOUT_MS = 15_000;
/** A missing harness is remembered only briefly, so that someone who then installs it need not restart the bot. */
const MISSING_CACHE_MS = 10_000;

export type HarnessSource = ReadonlyMap<string, Harness>;

/** The harnesses by name, and which of them are installed. */
export class HarnessRegistry {
  readonly #harnesses: HarnessSource;
  readonly #newTree: NewTree;
  readonly #versions = new Map<string, Promise<string | undefined>>();
  readonly #stopping = new AbortController();

  constructor(harnesses: HarnessSource, newTree: NewTree) {
    this.#harnesses = harnesses;
    this.#newTree = newTree;
  }

  get(name: string): Harness | undefined {
    return this.#harnesses.get(name);
  }

  /** `undefined` if the harness is not installed, and empty if it is but gave no version. The result is cached. */
  version(name: string): Promise<string | undefined> {
    const known = this.#versions.get(name) ?? this.#detect(name);
    this.#versions.set(name, known);
    return known;
  }

  async installed(names: readonly string[] = [...this.#harnesses.keys()]): Promise<Set<string>> {
    const versions = await Promise.all(names.map((name) => this.version(name)));
    return new Set(names.filter((_name, index) => versions[index] !== undefined));
  }

  /** Tries the names in order, so that it never waits for the detection of a harness after the first installed one. */
  async firstInstalled(names: readonly string[]): Promise<Set<string>> {
    for (const name of names) if ((await this.version(name)) !== undefined) return new Set([name]);
    return new Set();
  }

  /** Drops the cached version, so that the harness is detected again. */
  forget(name: string): void {
    this.#versions.delete(name);
  }

  /** Ends the detections that are under way. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#versions.values());
  }

  async #detect(name: string): Promise<string | undefined> {
    const harness = this.get(name);
    if (!harness) return undefined;
    const tree = this.#newTree({ purpose: 'detection', marker: randomUUID(), directory: tmpdir() });
    const limit = { ms: DETECT_TIMEOUT_MS, late: new Error('no answer'), outer: this.#stopping.signal };
    const version = await withDeadline(limit, (signal) => unlessAborted(harness.detect(tree.launch), signal)).catch(
      async () => {
        await tree.stop();
        // A program that hangs exists, so it counts as installed. Running it will show what is wrong.
        return '';
      },
    );
    if (version === undefined) setTimeout(() => this.forget(name), MISSING_CACHE_MS).unref();
    return version;
  }
}
