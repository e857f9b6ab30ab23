/** `0:42`, or `1:02:03` past an hour. */
export function stopwatch(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const padded = (value: number): string => String(value).padStart(2, '0');
  return `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds % 60)}`;
}

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

/** `1 h`, `90 min`, `0.5 s`: the largest unit of which the time is a whole number. */
export function duration(ms: number): string {
  const [name, size] = UNITS.find(([, unit]) => ms >= unit && ms % unit === 0) ?? ['s', 1000];
  return `${ms / size} ${name}`;
}

/** `3 h` for anything from three hours to just under four. */
export function roughDuration(ms: number): string {
  const [name, size] = UNITS.find(([, unit]) => ms >= unit) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(ms / size))} ${name}`;
}

/** A cost that is not zero never reads as zero. */
export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export function compact(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_500 ? `${Number((count / 1000).toPrecision(3))}k` : `${Number((count / 1e6).toPrecision(3))}M`;
}

/** Quoted, if need be, for a person to paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w./=:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A moment by the host's clock, with its zone, since the reader may be elsewhere. */
export function localTime(at: number): string {
  // Swedish writes dates as ISO 8601 does, which reads the same in every language.
  const parts = { year: 'numeric', month: '2-digit', day: '2-digit', hour: '2-digit', minute: '2-digit' } as const;
  return new Date(at).toLocaleString('sv-SE', { ...parts, timeZoneName: 'shortOffset' });
}
