import { type ExecaMethod, execa } from 'execa';

/**
 * Runs a program that needs no working folder, such as `find` or `ps`. It would otherwise start in the bot's own, and so
 * fail to start once that has been deleted, or if the bot's account may not enter it.
 */
export const systemTool: ExecaMethod<{ cwd: string }> = execa({ cwd: '/' });
