import type { Harness } from '../ports/harness.ts';
import type { Config } from '../settings/config.ts';
import { REGISTRY } from './registry.ts';

export async function loadHarnesses({ harnesses }: Config): Promise<Map<string, Harness>> {
  const loaded = harnesses.flatMap((entry) =>
    REGISTRY.harnesses
      .filter(({ type }) => type === entry.type)
      .map(async ({ load }) => [entry.name, await load(entry)] as const),
  );
  return new Map(await Promise.all(loaded));
}
