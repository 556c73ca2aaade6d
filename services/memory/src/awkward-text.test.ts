import { expect, test } from '@jest/globals';
import { usefulPart } from '@steward/process';
import fc from 'fast-check';
import { excerptOf } from './documents/excerpt';
import { identify } from './errors/fingerprint';
import { lessonsOf } from './memories/feedback';
import { tidy } from './memories/fields';
import { termsOf } from './memories/search/terms';
import { findSecret } from '@steward/secret-scan';

const separators = ['\n', '\r', '\r\n', '\v', '\f', '\x85', '\u2028', '\u2029'];
const starts = [
  '',
  'FAIL',
  'FAIL ',
  '● ',
  'not ok 1 ',
  'at ',
  'at a (',
  'File "',
  'E',
  '___ ',
  '- ',
  '{',
  'sk-',
];
const pieces = [' ', '\t', '\xa0', '.', ',', '/', '(', ':', '_', '-', '1', 's', 'a', 'A', '\x1b[', '\ufffd'];

/** Begins as a pattern does, repeats what that may take in several ways, and ends as it does not. */
const line = fc
  .tuple(
    fc.constantFrom(...starts),
    fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 }),
    fc.constantFrom(...separators, ''),
  )
  .map(
    ([start, run, separator]) => `${start}${run.join('').repeat(Math.floor(900 / run.length))}x${separator}y`,
  );
const text = fc.array(line, { minLength: 1, maxLength: 5 }).map((lines) => lines.join('\n'));
const holds = (check) => fc.assert(fc.property(text, check), { seed: 4, numRuns: 150 });
const of = (trace) => identify({ source: 'gate', message: 'failed', trace });

test.each(separators)('%j ends a line of a log', (separator) => {
  expect(of(`FAIL${' '.repeat(990)}x${separator}y`)).toEqual({ ...of('FAIL x'), culprit: 'x' });
});

test('a fingerprint depends on neither the kind of line break nor the amount of space', () => {
  holds((log) => {
    const plain = log.replace(/[\v\f\x85\u2028\u2029]/g, '\n').replace(/[ \t\xa0]+/g, ' ');
    expect(of(log)).toEqual(of(plain));
  });
});

test('a secret, a failure and a word are found after awkward lines', () => {
  holds((noise) => {
    expect(findSecret(`${noise}\nThe password is hunter22`)).toBeDefined();
    expect(usefulPart(`${noise}\nFAIL cart.test.js`, 400)).toMatch(/FAIL cart\.test\.js$/);
    expect(termsOf(`${noise} zebra`).at(-1)).toBe('zebra');
    expect(excerptOf(`${noise} zebra ${noise}`, ['a', 's', 'zebra'])).toContain('zebra');
    expect(lessonsOf(tidy(`${noise}\n- Mind the zebra`), { id: 't-1', files: [] }).at(-1)?.title).toBe(
      'Mind the zebra',
    );
  });
});

test('a long run of accents keeps them all, and tidying again changes nothing', () => {
  const tidied = tidy(`q${'\u0301\u0316'.repeat(30_000)}`);

  expect(tidied.replaceAll('\u034f', '')).toHaveLength(60_001);
  expect(tidy(tidied)).toBe(tidied);
});
