import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { memoryFields } from '../fields';
import { newMemory } from '../memory';
import { exportMemories } from './export';
import { parseMemories } from './parse';

const sample = '# Notes\n- kind: warning\n  title: Café\n  scope: src/é/\n  content: |\n    No\n    1.10\n';
const many = (indent) =>
  Array.from(
    { length: 1500 },
    (_, n) => `- kind: bug\n  title: Number ${n}\n  # Why\n  content: |\n    - x\n`,
  )
    .join('')
    .replace(/^(?=.)/gm, indent);

test.each([
  ['plain', sample],
  ['a BOM', `\uFEFF${sample}`],
  ['CRLF', sample.replaceAll('\n', '\r\n')],
  ['CR', sample.replaceAll('\n', '\r')],
  ['decomposed accents', sample.normalize('NFD')],
  ['a no-break space after a colon', sample.replace('kind: ', 'kind:\u00a0')],
  ['a no-break space after the dash', sample.replace('- ', '-\u00a0')],
  ['no-break spaces throughout', sample.replaceAll(' ', '\u00a0')],
  ['a key above the list', sample.replace('# Notes', 'memories:')],
  ['other spellings', sample.replace('scope', 'Scope_Path').replace('warning', 'Warning')],
  ['JSON', '[\n{"kind": "warning", "title": "Café", "scopePath": "src/é", "content": "No\\n1.10"}]'],
])('%s reads the same', async (_, text) => {
  expect(await parseMemories(text)).toEqual([
    { line: 2, kind: 'warning', title: 'Café', scope: 'src/é', content: 'No\n1.10' },
  ]);
});

test('no-break spaces inside a text are kept', async () => {
  expect(
    await parseMemories('-\u00a0kind: bug\n  title: A\n  content: |\n    Note\u00a0:\u00a010\u00a0kg'),
  ).toMatchObject([{ content: 'Note\u00a0:\u00a010\u00a0kg' }]);
});

test('a time may have a space for its T', async () => {
  expect(await parseMemories('- {kind: bug, title: A, createdAt: 2025-01-31 09:30:00Z}')).toMatchObject([
    { createdAt: new Date('2025-01-31T09:30:00Z') },
  ]);
});

test('scalars are read as written, and an alias repeats one', async () => {
  expect(await parseMemories('- {kind: bug, title: &t 1.10, content: *t, importance: 5, scope: ~}')).toEqual([
    { line: 1, kind: 'bug', title: '1.10', content: '1.10', importance: 5 },
  ]);
});

test.each(['', '  '])('a long file is read in pieces with nothing lost (indent %j)', async (indent) => {
  const text = `memories:\n${many(indent)}`;
  expect((await parseMemories(text)).map(({ title, line, content }) => [title, line, content])).toEqual(
    Array.from({ length: 1500 }, (_, n) => [`Number ${n}`, 2 + 5 * n, '- x']),
  );
  await expect(parseMemories(text.replace('Number 7\n', 'a: b\n'))).rejects.toThrow(
    /^line 38: this is not valid/,
  );
});

const good = '- kind: bug\n  title: A\n';
const repeats = `- {kind: bug, title: A, content: &a ${'x'.repeat(16_000)}}\n${'- {kind: bug, title: A, content: *a}\n'.repeat(2200)}`;

test.each([
  ['', /empty/],
  ['hello', /^line 1: the file must be a list/],
  ['kind: bug\ntitle: A', /^line 1: the file must be a list/],
  [`${good}- just text`, /^line 3: each memory/],
  [`${good}  contnet: B`, /^line 3: .*Did you mean "content"/],
  [`${good}  title: B`, /^line 3: /],
  [`${good}\tcontent: B`, /^line 3: this is not valid YAML/],
  [`${good}  content: "open`, /^line 3: this is not valid YAML/],
  [`${good}  content:\n    a: b`, /^line 4: content must be text/],
  [`${good}  content: See issue #12 first`, /^line 3: .*#/],
  [`${good}  importance: high`, /^line 3: importance must be a whole number/],
  [`${good}  scope: ../up`, /^line 3: scope .* outside/],
  [`${good}  scope: *.md`, /^line 3: .*quotes/],
  [`${good}  createdAt: yesterday`, /^line 3: createdAt must be a time/],
  [`${good}  content: ${'x'.repeat(20_000)}`, /^line 3: content has 20000 characters/],
  [`${good}  content: ${'['.repeat(5000)}`, /^line 3: this is nested too deeply/],
  [`${good}  content: ${'x'.repeat(2 ** 21)}`, /^line 3: over 1 MiB/],
  [`${good}  cites: &a [x, x]\n${good}  cites: &b [*a, *a]`, /^line 6: cites must be text/],
  [repeats, /^line \d+: the aliases repeat more than 32 MiB/],
])('a fault is named with its line (%#)', async (text, message) => {
  await expect(parseMemories(text)).rejects.toMatchObject({
    name: 'InvalidInputError',
    message: expect.stringMatching(message),
  });
});

test('whatever can be saved is exported as text that reads the same', async () => {
  const awkward = [
    ...Array.from(' \n\t#:-"\'\\|>&*!%@`{[,~aé😀\u0085\u2028\uFEFF\x1b'),
    'null',
    '---',
    '...',
    '\r\n',
  ];
  const text = fc.string({ unit: fc.constantFrom(...awkward), size: 'medium' });
  await fc.assert(
    fc.asyncProperty(text, text, async (a, b) => {
      fc.pre(a.trim() !== '');
      const fields = { title: memoryFields.title.parse(a), content: memoryFields.content.parse(b) };
      const draft = { _id: 'm-1', kind: 'bug', createdBy: 'ada', tokenId: 'tk', ...fields } as const;
      let yaml = '';
      for await (const piece of exportMemories([newMemory({ cluster: 'c', projectId: 'p' }, draft)]))
        yaml += piece;
      expect(await parseMemories(yaml)).toMatchObject([fields]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
