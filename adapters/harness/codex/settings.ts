import { randomUUID } from 'node:crypto';
import type { HarnessSetup, Job, LaunchSpec, ToolServer } from '../../../src/ports/harness.ts';
import { accessOf } from './access.ts';

const FEATURES = {
  default_mode_request_user_input: true,
  // With unbounded retries, a run without a network never ends.
  unbounded_connection_retries: false,
};

/** Each of these features acts outside the sandbox, or brings settings of its own that might. */
const UNSANDBOXED_FEATURES = [
  'hooks',
  'plugins',
  'apps',
  'browser_use',
  'computer_use',
  'skill_mcp_dependency_install',
  'multi_agent',
  'multi_agent_v2',
];

export function launchSpecOf({ command, args, env }: HarnessSetup): LaunchSpec {
  return { command: [...command, 'app-server', ...args], env, access: (context) => accessOf(context, args) };
}

/**
 * Every thread opens read-only, and its turns widen that. Opening it writable would make Codex trust the repository,
 * and save that in the user's config.toml. Stating a trust level avoids the write too, but "trusted" runs the
 * repository's MCP servers and "untrusted" hides its AGENTS.md. This way the user's own decision stands.
 * `servers` names the MCP servers in the config of the user and the repository.
 */
export function threadParamsOf(job: Job, tempFolder: string | undefined, servers: readonly string[]): object {
  const isReadonly = job.permission === 'readonly';
  const hasProfile = isReadonly && !job.isConfined;
  const config = {
    suppress_unstable_features_warning: true,
    model_reasoning_effort: job.effort,
    features: { ...FEATURES, ...(isReadonly && Object.fromEntries(UNSANDBOXED_FEATURES.map((name) => [name, false]))) },
    mcp_servers: {
      ...(isReadonly && Object.fromEntries(servers.map((name) => [name, { enabled: false }]))),
      ...(job.tools && { [job.tools.name]: serverOf(job.tools) }),
    },
    // Emptied, because Codex adds the configured roots to those that a turn names.
    sandbox_workspace_write: { writable_roots: [] },
    ...(tempFolder && { shell_environment_policy: { set: { TMPDIR: tempFolder } } }),
    ...(isReadonly && { notify: [], agents: { enabled: false } }),
    ...(hasProfile && readonlyProfile()),
  };
  return {
    ...(job.conversation !== undefined && { threadId: job.conversation, excludeTurns: true }),
    cwd: job.directory,
    model: job.model,
    sandbox: hasProfile ? undefined : 'read-only',
    approvalPolicy: job.permission === 'edit' ? 'on-request' : 'never',
    // For some accounts the default is that a model answers approvals in the person's place.
    approvalsReviewer: 'user',
    config,
  };
}

export function turnParamsOf({ permission, effort, isConfined, outputs }: Job, tempFolder: string | undefined): object {
  // Sandboxes do not nest.
  if (isConfined) return { effort, sandboxPolicy: { type: 'externalSandbox', networkAccess: 'enabled' } };
  if (permission === 'readonly') return { effort };
  if (permission === 'danger') return { effort, sandboxPolicy: { type: 'dangerFullAccess' } };
  const sandboxPolicy = {
    type: 'workspaceWrite',
    writableRoots: [tempFolder ?? [], outputs ?? []].flat(),
    networkAccess: false,
    excludeSlashTmp: true,
    excludeTmpdirEnvVar: true,
  };
  return { effort, sandboxPolicy };
}

/** Only images are attached. The prompt names the other files, and every sandbox can read them. */
export function inputOf({ prompt, files = [] }: Pick<Job, 'prompt' | 'files'>): object[] {
  const images = files.filter(({ imageType }) => imageType).map(({ path }) => ({ type: 'localImage', path }));
  return [{ type: 'text', text: prompt }, ...images];
}

/**
 * The plain `read-only` sandbox does not hold: a command that matches an allow rule, as "don't ask again" saves them,
 * runs outside it. Codex never leaves a sandbox that hides a path, so this one hides a path that does not exist.
 * Profiles of one name are merged, so the name is one that no config file can know.
 */
function readonlyProfile(): object {
  const name = `threadlane-${randomUUID()}`;
  return {
    default_permissions: name,
    permissions: { [name]: { filesystem: { ':root': 'read', '/threadlane-no-such-path': 'deny' } } },
  };
}

function serverOf({ url, token }: ToolServer): object {
  return {
    url,
    http_headers: { Authorization: `Bearer ${token}` },
    enabled: true,
    required: true,
    default_tools_approval_mode: 'approve',
  };
}
