function whole(name: string, usual: number): number {
  const value = Number(process.env[name] || usual);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0`);
  return value;
}

export const KILLS = whole('KILLS', 200);
export const SEED = whole('SEED', 1);

/** For fast-check. A longer storm comes with more fuzzing. */
export const FUZZ = { seed: SEED, numRuns: 200 + KILLS * 10 };
