import { systemTool } from '../../process/system-tool.ts';
import { oneLine } from '../../util/strings.ts';

/** How long a stop may take before the bot is killed: well over what it needs to end its tasks and keep their work. */
export const STOP_SECONDS = 30;
export const RESTART_SECONDS = 15;
export const POLL_MS = 250;

export interface Service {
  /** The program and its arguments. Every path in it is absolute. */
  command: readonly string[];
  /** What its unit sets. */
  env: Readonly<Record<string, string>>;
  /** What the bot reads from a private file as it starts. */
  variables: Readonly<Record<string, string>>;
}

export interface ServiceManager {
  file: string;
  /** The command that shows the bot's log. */
  logs: string;
  /** What the operator should know about a service that works in these folders. */
  advice(folders: readonly string[]): string[];
  /** What to do if the manager refuses to start it. */
  remedy: string;
  render(service: Service): string;
  /** Starts the service that `file` describes, or restarts it if it is running. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /** `lastExit` is an exit code, or the name of a signal. launchd has none for a job that has not run yet. */
  state(): Promise<{ isRunning: boolean; pid?: string; lastExit?: string }>;
}

/** The end of a sentence that says that the bot is not running. */
export function whyStopped(lastExit = '0'): string {
  return { 0: '', 2: ': its config is wrong' }[lastExit] ?? `: it exited with ${lastExit}`;
}

export async function runTool(program: string, ...args: string[]): Promise<string> {
  const { failed, stdout, stderr } = await systemTool(program, args, { reject: false, stdin: 'ignore' });
  if (failed) throw new Error(`\`${program} ${args.join(' ')}\` failed: ${oneLine(stderr || stdout || '', 300)}`);
  return stdout;
}
