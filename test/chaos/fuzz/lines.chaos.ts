import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LINE_CHARS, LineSplitter } from '../../../src/process/lines.ts';
import { FUZZ } from '../settings.ts';

function split(chunks: readonly string[]): string[] {
  const splitter = new LineSplitter();
  return [...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.flush()];
}

test('the lines do not depend on where the chunks end', () => {
  const chunk = fc.string({ unit: fc.oneof(fc.constantFrom('\n', '\r', '\r\n', '\0'), fc.string({ unit: 'binary' })) });
  const property = fc.property(fc.array(chunk), (chunks) => {
    const whole = chunks.join('').split('\n');
    if (whole.at(-1) === '') whole.pop();
    expect(split(chunks)).toEqual(whole.map((line) => line.replace(/\r$/, '')));
  });
  fc.assert(property, FUZZ);
});

test('a line past the limit is cut, and the next one is whole', () => {
  const sizes = fc.array(fc.constantFrom(1, LINE_CHARS / 2, LINE_CHARS - 1, LINE_CHARS), { maxLength: 4 });
  const property = fc.property(sizes, (lengths) => {
    const [long = '', ...rest] = split([...lengths.map((length) => 'x'.repeat(length)), '\nnext']);
    expect([long.length <= LINE_CHARS, rest]).toEqual([true, ['next']]);
  });
  fc.assert(property, { ...FUZZ, numRuns: 20 });
});
