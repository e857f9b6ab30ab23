import { execa } from 'execa';
import { oneLine } from '../../util/strings.ts';

/** How long a stop may take before the bot is killed: well over what it needs to end its tasks and keep their work. */
export const STOP_SECONDS = 30;
export const RESTART_SECONDS = 15;

export interface Service {
  /** The program and its arguments. Every path in it is absolute. */
  command: readonly string[];
  env: Readonly<Record<string, string>>;
}

export interface ServiceManager {
  file: string;
  /** The command that shows the bot's log. */
  logs: string;
  /** What the operator should know after installing. */
  advice: string;
  render(service: Service): string;
  /** Starts the service that `file` describes, or restarts it if it is running. */
  start(): Promise<void>;
  stop(): Promise<void>;
  state(): Promise<{ isRunning: boolean; pid?: string; lastExit?: string }>;
}

export async function runTool(program: string, ...args: string[]): Promise<string> {
  const { failed, stdout, stderr } = await execa(program, args, { reject: false, stdin: 'ignore' });
  if (failed) throw new Error(`\`${program} ${args.join(' ')}\` failed: ${oneLine(stderr || stdout || '', 300)}`);
  return stdout;
}
