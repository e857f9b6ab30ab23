/** A single key follows the link that names it in `aria-keyshortcuts`, unless the person is typing. */
export function followShortcut(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).matches('textarea, select') || document.querySelector('dialog[open]');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(event.key)) return;
  document.querySelector<HTMLElement>(`#result a[aria-keyshortcuts="${event.key}"]`)?.click();
}

/** The arrow keys move between the line numbers of a diff. */
export function moveAmongLines(event: KeyboardEvent): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || !(event.target as Element).matches('[data-line]')) return;
  event.preventDefault();
  const numbers = [...document.querySelectorAll<HTMLElement>('[data-line]')];
  numbers[numbers.indexOf(event.target as HTMLElement) + step]?.focus();
}
