import type { Language } from '../../../../src/model/text.ts';

/** The only words that the adapter adds to a view. */
export interface Phrases {
  shortened: string;
  shortenedInto(fileName: string): string;
  /** The label that declines a confirmation. It is not "Cancel", which may be the very action being confirmed. */
  goBack: string;
}

export const PHRASES: Record<Language, Phrases> = {
  en: {
    shortened: 'Shortened.',
    shortenedInto: (fileName) => `Shortened. The whole text is in ${fileName}`,
    goBack: 'Go back',
  },
  zh: {
    shortened: '内容已截短。',
    shortenedInto: (fileName) => `内容已截短，全文见 ${fileName}`,
    goBack: '返回',
  },
};
