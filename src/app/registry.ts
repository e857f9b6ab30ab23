import { feishu } from '../../adapters/chat/feishu/definition.ts';
import { slack } from '../../adapters/chat/slack/definition.ts';
import { acp, gemini, opencode } from '../../adapters/harness/acp/definition.ts';
import { amp } from '../../adapters/harness/amp/definition.ts';
import { claude } from '../../adapters/harness/claude/definition.ts';
import { codex } from '../../adapters/harness/codex/definition.ts';
import { command } from '../../adapters/harness/command/definition.ts';
import type { Registry } from '../ports/definitions.ts';

/** To add a platform or a harness, list its definition here. The first harness that is installed is the default. */
export const REGISTRY: Registry = {
  platforms: [slack, feishu],
  harnesses: [claude, codex, opencode, gemini, amp, acp, command],
};
