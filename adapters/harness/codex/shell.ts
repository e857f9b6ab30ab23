/** Matches system shells only. The model may name any program as its shell, and then the person has to see it. */
const WRAPPER = /^(?:\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/(?:ba|z)?sh -l?c /;
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\s'"\\]+)/gsy;
/** On a longer command, `PIECE` could overflow the stack. */
const MAX_COMMAND_CHARS = 200_000;

/** The script in `/bin/bash -lc '…'`, as the model wrote it. A command in any other form is returned as it is. */
export function unwrapShell(command: string): string {
  const wrapper = WRAPPER.exec(command)?.[0];
  if (!wrapper || command.length > MAX_COMMAND_CHARS) return command;
  const word = command.slice(wrapper.length);
  const pieces = [...word.matchAll(PIECE)];
  if (pieces.map(([source]) => source).join('') !== word) return command;
  return pieces.map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\([$`"\\])/g, '$1')).join('');
}
