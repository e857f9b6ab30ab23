import { code, say, type Text } from '../../model/text.ts';

/** What the sandbox stopped, with the line of config that would allow it. */
export function blockedText(kind: 'blocked_host' | 'blocked_write' | 'blocked_always', what: string): Text {
  const line = (key: string): Text => code(`sandbox: { ${key}: [${JSON.stringify(what)}] }`);
  switch (kind) {
    case 'blocked_host':
      return say`The sandbox blocked ${code(what)}. To allow it: ${line('allowDomains')}`;
    case 'blocked_write':
      return say`The sandbox blocked a write to ${code(what)}. To allow it: ${line('allowWrite')}`;
    case 'blocked_always':
      return say`The sandbox blocked writing to what is not this task's: ${code(what)}`;
  }
}
