export type Mask = (text: string) => string;

/** Replaces each secret in a text, also in its JSON-escaped form, since a child process may print it inside JSON. */
export function maskOf(secrets: readonly string[]): Mask {
  const longestFirst = [...new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[secret]'), text);
}

/** Masks every string inside a JSON value. */
export function masked<T>(value: T, mask: Mask): T {
  return JSON.parse(JSON.stringify(value, (_key, inner: unknown) => (typeof inner === 'string' ? mask(inner) : inner)));
}
