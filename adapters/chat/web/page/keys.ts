/** A single key follows the link that names it in `aria-keyshortcuts`, unless the person is typing. */
export function followShortcut(event: KeyboardEvent): void {
  const isTyping = event.target instanceof HTMLTextAreaElement || document.querySelector('dialog[open]');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(event.key)) return;
  document.querySelector<HTMLElement>(`#result a[aria-keyshortcuts="${event.key}"]`)?.click();
}
