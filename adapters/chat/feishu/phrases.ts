import type { Language } from '../../../src/model/text.ts';

/** The only phrases that the adapter adds to what the bot says. */
export interface Phrases {
  shortened(fileName: string): string;
  crowded: string;
  withheld: string;
  clickTaken: string;
  clickSlow: string;
  clickFailed: string;
}

export const PHRASES: Record<Language, Phrases> = {
  en: {
    shortened: (fileName) => `Shortened. The whole text is in ${fileName}`,
    crowded: 'Not everything fits on this card. Each button also works as a typed command.',
    withheld: "Your organisation's content rules refused the full message, so this is a short form of it.",
    clickTaken: 'Received',
    clickSlow: 'This is taking a moment. If nothing happens, press again.',
    clickFailed: 'That did not go through. Please press again.',
  },
  zh: {
    shortened: (fileName) => `内容已截断，全文见 ${fileName}`,
    crowded: '卡片放不下全部内容。每个按钮都可以改用文字命令。',
    withheld: '完整消息未通过企业的内容安全规则，这里只显示简略内容。',
    clickTaken: '已收到',
    clickSlow: '正在处理。如果没有反应，请再点一次。',
    clickFailed: '操作没有成功，请再点一次。',
  },
};
