import { createHash } from 'node:crypto';

/** Seeded choices. Each user has a stream of its own, so that the timing of one does not shift the others. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: number, stream: string) {
    this.#name = `${seed}:${stream}`;
  }

  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.#name}:${this.#throws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  /** Draws without putting back until the deck is empty, so that even a short run meets every card. */
  deck<T>(cards: readonly T[]): () => T {
    let left: T[] = [];
    return () => {
      if (left.length === 0) left = [...cards];
      return left.splice(this.below(left.length), 1)[0] as T;
    };
  }
}
