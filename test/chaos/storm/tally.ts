/** Counts of what really happened, by name. */
export class Tally {
  readonly #counts = new Map<string, number>();

  add(name: string, count = 1): void {
    this.#counts.set(name, this.of(name) + count);
  }

  of(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  rows(): [string, number][] {
    return [...this.#counts].sort(([a], [b]) => a.localeCompare(b));
  }
}

export function table(title: string, rows: readonly [string, number][]): string {
  return [title, ...rows.map(([name, count]) => `  ${name.padEnd(56)}${String(count).padStart(6)}`), ''].join('\n');
}
