import leven from 'leven';

/** The known word that a typed one is probably a typo of. Two letters that changed places count as one typo. */
export function likelyMeant(typed: string, known: readonly string[]): string | undefined {
  const letters = (word: string): string => [...word.toLowerCase()].sort().join('');
  const typos = (word: string): number => {
    const edits = leven(word.toLowerCase(), typed.toLowerCase());
    return edits === 2 && letters(word) === letters(typed) ? 0.5 : edits;
  };
  const [best] = known.toSorted((a, b) => typos(a) - typos(b));
  return best !== undefined && typos(best) <= (typed.length > 5 ? 2 : 1) ? best : undefined;
}
