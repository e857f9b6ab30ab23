import fc from 'fast-check';
import { expect, test } from 'vitest';
import { render } from '../../../../adapters/chat/slack/render/index.ts';
import { breachOf } from '../../../support/slack/limits.ts';
import { buttonsIn, type Node, pingsOf, visibleText } from '../../../support/slack/reading.ts';
import { anyBoard, bodiesOf, buttonsOf, SEEDED } from '../boards.ts';

test('any real board fits, mentions nobody by accident, keeps its buttons and owns up to each cut', () => {
  const property = fc.property(anyBoard('UALICE'), fc.constantFrom('full', 'full', 'simple'), (view, form) => {
    const { text, blocks, shortened } = render(view, form);
    const content = { text, blocks: blocks as Node[] };

    expect(breachOf(content, 'edit')).toBeUndefined();
    expect(pingsOf(content).filter((who) => who !== 'UALICE')).toEqual([]);
    expect(buttonsIn(content.blocks).map(({ value }) => value)).toEqual(buttonsOf(view).map(({ action }) => action));
    expect(bodiesOf(view).map(({ fileName }) => fileName)).toEqual(expect.arrayContaining(shortened));
    expect(visibleText(content).split('Shortened.').length - 1).toBe(shortened.length);
  });
  fc.assert(property, { ...SEEDED, numRuns: 60 });
});
