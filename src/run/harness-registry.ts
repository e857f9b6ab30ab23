import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import type { Harness } from '../ports/harness.ts';
import type { NewTree } from '../process/tree.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';

const DETECT_MS = 15_000;
/** Someone who is told that a harness is missing may install it and ask again. */
const MISSING_FOR_MS = 10_000;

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

  /** `undefined` if it is not installed. */
  version(name: string): Promise<string | undefined> {
    const known = this.#versions.get(name) ?? this.#detect(name);
    this.#versions.set(name, known);
    return known;
  }

  async installed(names: readonly string[] = [...this.#harnesses.keys()]): Promise<Set<string>> {
    const versions = await Promise.all(names.map((name) => this.version(name)));
    return new Set(names.filter((_name, index) => versions[index] !== undefined));
  }

  /** Those before the first that is installed are all that it waits for. */
  async firstInstalled(names: readonly string[]): Promise<Set<string>> {
    for (const name of names) if ((await this.version(name)) !== undefined) return new Set([name]);
    return new Set();
  }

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
    const limit = { ms: DETECT_MS, late: new Error('no answer'), outer: this.#stopping.signal };
    const version = await withDeadline(limit, (signal) => unlessAborted(harness.detect(tree.launch), signal)).catch(
      async () => {
        await tree.stop();
        // It is there, or it could not hang. Its run will show what is wrong with it.
        return '';
      },
    );
    if (version === undefined) setTimeout(() => this.forget(name), MISSING_FOR_MS).unref();
    return version;
  }
}
