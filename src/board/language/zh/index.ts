import type { Phrasebook } from '../translate.ts';

export const ZH: Phrasebook = {};
