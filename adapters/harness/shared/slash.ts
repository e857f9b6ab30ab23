/** CLIs take a text that begins with `/` or `$` for a command of their own, even after a space. */
export function asPlainText(text: string): string {
  return /^\s*[/$]/.test(text) ? `Task: ${text}` : text;
}
