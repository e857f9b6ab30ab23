import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { Collections } from '../../../src/ports/collections.ts';

export interface Token {
  secret: string;
  /** Whether this is the secret of this start or of a recent one. */
  accepts(candidate: string): boolean;
  /** Lets later starts accept this secret. Call it only after a successful start, or failed ones would evict links in use. */
  remember(): Promise<void>;
}

export const STARTS_REMEMBERED = 20;

const Digests = z.object({ newestFirst: z.array(z.hash('sha256')) });

/**
 * Each start has a new secret, and recent ones stay good so that an open tab outlives a restart.
 * Only digests are stored: a harness can read the data folder, and must not find a way to press Allow there.
 */
export async function issueToken(collections: Collections): Promise<Token> {
  const records = collections('web-tokens', Digests);
  const secret = randomBytes(16).toString('hex');
  const earlier = (await records.get('digests'))?.newestFirst ?? [];
  const digests = [digestOf(secret), ...earlier].slice(0, STARTS_REMEMBERED);

  return {
    secret,
    accepts(candidate) {
      const offered = Buffer.from(digestOf(candidate));
      return digests.some((digest) => timingSafeEqual(Buffer.from(digest), offered));
    },
    remember: () => records.set('digests', { newestFirst: digests }),
  };
}

function digestOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}
