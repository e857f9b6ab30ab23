export type Mask = (text: string) => string;

/** Children never get the chat credentials, but one may still read them from a file and print them. */
export function maskOf(secrets: readonly string[]): Mask {
  const longestFirst = secrets.filter(Boolean).toSorted((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[secret]'), text);
}

/** Masks every string inside a JSON value. */
export function masked<T>(value: T, mask: Mask): T {
  return JSON.parse(JSON.stringify(value, (_key, inner: unknown) => (typeof inner === 'string' ? mask(inner) : inner)));
}
