import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Job, JobFile } from '../../../src/ports/harness.ts';
import type { SteeringMessage } from '../shared/inbox.ts';
import type { RunPlan } from './preset.ts';
import type { InitializeResult } from './wire.ts';

export async function blocksOf(
  { text, files = [] }: SteeringMessage,
  job: Job,
  plan: RunPlan,
  { agentCapabilities }: InitializeResult,
): Promise<ContentBlock[]> {
  const blocks: ContentBlock[] = [{ type: 'text', text }];
  for (const file of files) {
    const image = agentCapabilities?.promptCapabilities?.image ? await imageOf(file) : undefined;
    const name = basename(file.path);
    if (image) blocks.push(image);
    else if (plan.linksFiles) blocks.push({ type: 'resource_link', name, uri: pathToFileURL(file.path).href });
    if (file.imageType && !image) job.emit({ type: 'notice', text: `Could not show the agent this image: ${name}` });
  }
  return blocks;
}

async function imageOf({ path, imageType: mimeType }: JobFile): Promise<ContentBlock | undefined> {
  if (!mimeType) return undefined;
  const data = await readFile(path, 'base64').catch(() => undefined);
  return data === undefined ? undefined : { type: 'image', mimeType, data };
}
