import { z } from 'zod';

/** One file of a diff. A binary file counts no lines. */
export const FileChange = z.object({ path: z.string(), added: z.number(), removed: z.number() });
export type FileChange = z.infer<typeof FileChange>;

export const Artifact = z.object({});
