/** The last value that the arguments give a flag, in either spelling, and the arguments without that flag. */
export function takeOption(args: readonly string[], flag: string): { value?: string; rest: string[] } {
  const rest: string[] = [];
  let value: string | undefined;
  for (const [index, arg] of args.entries()) {
    if (args[index - 1] === flag) value = arg;
    else if (arg.startsWith(`${flag}=`)) value = arg.slice(flag.length + 1);
    else if (arg !== flag) rest.push(arg);
  }
  return { value, rest };
}
