/** Restores the text that was typed. Tokens go before entities, because a typed `<` arrives as `&lt;`. */
export function decodeText(text: string): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_token, target: string, label?: string) => decodeToken(target, label))
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function decodeToken(target: string, label?: string): string {
  const [sigil] = target;
  if (sigil === '@' || sigil === '#') return sigil + (label || target.slice(1));
  if (sigil === '!') return label || `@${target.slice(1)}`;
  if (!label || label === target) return target;
  // Slack makes a link of anything like a host name, such as setup.py.
  if ([`http://${label}`, `mailto:${label}`].includes(target) || target.startsWith('tel:')) return label;
  return abbreviates(label, target) ? target : `${label} (${target})`;
}

/** Whether the label is the one that Slack gives a pasted URL: no scheme, and shortened with `…` if it is long. */
function abbreviates(label: string, url: string): boolean {
  const address = url.replace(/^https?:\/\//, '');
  const [, start] = /^(?:https?:\/\/)?([^…]+?)\[?…/.exec(label) ?? [];
  return start ? address.startsWith(start) : address === label;
}
