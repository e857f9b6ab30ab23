import type { Phrasebook } from '../translate.ts';
import { BOARD } from './board.ts';
import { GATEWAY } from './gateway.ts';
import { REFUSALS } from './refusals.ts';
import { REPLIES } from './replies.ts';

export const ZH: Phrasebook = { ...BOARD, ...GATEWAY, ...REFUSALS, ...REPLIES };
