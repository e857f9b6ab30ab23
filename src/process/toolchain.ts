import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isWithin } from './paths.ts';
import { installOf, pinsFor } from './pins.ts';

type Environment = Readonly<Record<string, string>>;

/** A shell's value for one of these belongs to the shell's version of the tool, and would be used in place of the pinned one. */
const HOME_VARIABLES: Record<string, string> = { go: 'GOROOT', java: 'JAVA_HOME' };

/** Puts the tools that the repository at `top` pins for `directory` on `PATH`, where they are installed. */
export function withPinnedTools(env: Environment, directory: string, top: string): Environment {
  const installs = pinsFor(directory, top).flatMap((pin) => {
    const folder = installOf(pin, env);
    return folder ? { variable: HOME_VARIABLES[pin.tool], folder } : [];
  });
  if (installs.length === 0) return env;
  const programs = installs.map(({ folder }) => (existsSync(join(folder, 'bin')) ? join(folder, 'bin') : folder));
  const path = env.PATH?.split(delimiter) ?? [];
  // The project's own folders stay in front, so that a pinned Python does not hide its `.venv/bin`.
  const firstOutside = path.findIndex((folder) => !isWithin(top, folder));
  path.splice(firstOutside < 0 ? path.length : firstOutside, 0, ...programs);
  const homes = installs.flatMap(({ variable, folder }) => (variable ? [[variable, folder]] : []));
  return { ...env, ...Object.fromEntries(homes), PATH: path.join(delimiter) };
}
