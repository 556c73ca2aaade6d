import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { inert } from './inert';

const closes = /\b(close[sd]?|fix(e[sd])?|resolve[sd]?|reopens?):?\s+([\w./-]*[#!]\d|gh-\d|https:)/i;
const mentions = /(^|[^a-z\d])@\w/i;
const pieces = [
  'Fixes',
  'close',
  'resolved:',
  ' ',
  '\n',
  '\r',
  '#1',
  'a/b#2',
  '!3',
  'GH-4',
  '@ann',
  '@a/team',
  '`',
  '```',
  '<!--',
  ' steward:x -->',
  'https://forge.test/a/b/issues/5',
  '\0',
  '_',
];
const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((it) => it.join(''));
const holds = (rule: (text: string) => void) =>
  fc.assert(fc.property(texts, rule), { seed: 1, numRuns: 2000 });

test('no form closes an issue or holds a marker', () => {
  holds((text) => {
    for (const form of ['block', 'inline', 'plain'] as const) {
      expect(inert(text, form)).not.toMatch(closes);
      expect(inert(text, form)).not.toContain('<!--');
    }
  });
});

test('plain text mentions nobody, reads the same, and may be made inert again', () => {
  holds((text) => {
    const plain = inert(text, 'plain');
    expect(plain).not.toMatch(mentions);
    expect(plain.replaceAll('\u200b', '')).toBe(text.replaceAll('\0', ''));
    expect(inert(plain, 'plain')).toBe(plain);
  });
});

test('text cannot end its fence', () => {
  holds((text) => {
    for (const form of ['block', 'inline'] as const) {
      const [fence = ''] = /^`+/.exec(inert(text, form)) ?? [];
      expect(inert(text, form).split(fence)).toHaveLength(3);
    }
    expect(inert(text, 'inline')).not.toMatch(/[\r\n]/);
  });
});

test('what does no harm is left as it is', () => {
  const text =
    'fix(cart): mail ann@example.com about C# prefixes\n\nSigned-off-by: a <1+a[bot]@users.noreply.github.com>';
  expect(inert(text, 'plain')).toBe(text);
  expect(inert('npm i @scope/name #12', 'block')).toBe('```text\nnpm i @scope/name #12\n```');
});
