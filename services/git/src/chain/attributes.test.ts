import { expect, test } from '@jest/globals';
import { newProject, squash } from '../repository.fixture';

const lines = (edits = {}) =>
  Array.from({ length: 20 }, (_, index) => `${edits[index] ?? `line ${index}`}\n`).join('');
const pointer = (digit) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${digit.repeat(64)}\nsize 3\n`;
const outcomes = (links) => links.map(({ outcome, refusal }) => (refusal ? 'refused' : outcome));

test.each([
  ['at the top', '.gitattributes', 'NEWS merge=union\n'],
  ['in a folder, through a macro of the top, with CRLF', 'dö cs/.gitattributes', '/NEWS log\r\n'],
])('a union merge is followed %s', async (_, path, rule) => {
  const news = 'dö cs/NEWS';
  const { branch, chain, inMirror, base } = await newProject({
    '.gitattributes': '[attr]log merge=union\n',
    [path]: rule,
    [news]: 'old\n',
    other: 'old\n',
  });

  const links = await chain(base, [
    await branch({ [news]: 'old\none\n', other: 'old\none\n' }),
    await branch({ [news]: 'old\ntwo\n' }),
    await branch({ other: 'old\nthree\n' }),
  ]);

  expect(outcomes(links)).toEqual(['built', 'built', 'conflict']);
  expect(await inMirror.git('show', `${links[2].commit}:${news}`)).toBe('old\none\ntwo');
});

test("the target's attributes count, with those of the changes ahead, and not the change's own", async () => {
  const { branch, chain, base } = await newProject({ NEWS: 'old\n' });
  const rule = { '.gitattributes': 'NEWS merge=union\n' };

  const links = await chain(base, [
    await branch({ NEWS: 'old\none\n' }),
    await branch({ NEWS: 'old\ntwo\n', ...rule }),
    await branch(rule),
    await branch({ NEWS: 'old\nthree\n' }),
  ]);

  expect(outcomes(links)).toEqual(['built', 'conflict', 'built', 'built']);
});

test.each(['merge=custom', 'merge=ours', '-merge', 'binary', 'filter=rot13', 'filter=rot13 merge=union'])(
  'a file with %s is not merged as text, and lands when only one side has changed it',
  async (attribute) => {
    const { remote, branch, chain, base } = await newProject({
      '.gitattributes': `data ${attribute}\n`,
      data: lines(),
    });
    const [first, second] = [
      await branch({ data: lines({ 0: 'one' }) }),
      await branch({ data: lines({ 19: 'two' }) }),
    ];

    expect(await chain(base, [first, second])).toMatchObject([
      { outcome: 'built' },
      { outcome: 'conflict', conflictFiles: ['data'], onTarget: false },
    ]);
    const tip = await remote.commit('main', [first], {});
    expect(await chain(tip, [await branch({ x: 'x' }), second])).toMatchObject([
      {},
      { outcome: 'conflict', onTarget: true },
    ]);
  },
);

test('a file that its filter has not passed through is refused by name', async () => {
  const rules = 'private/** filter=git-crypt diff=git-crypt\n*.bin filter=lfs merge=lfs -text\n';
  const { branch, chain, base } = await newProject({
    '.gitattributes': rules,
    'old.bin': 'from before the rule',
  });

  const links = await chain(base, [
    await branch({
      'private/a': '\0GITCRYPT\0noise',
      'a.bin': pointer('1'),
      'empty.bin': '',
      'link.bin': ['120000', 'a.bin'],
    }),
    await branch({ 'private/b': 'in the clear' }),
    await branch({ 'b.bin': 'raw' }),
    await branch({ 'old.bin': ['100755', 'from before the rule'], 'private.txt': 'plain' }),
  ]);

  expect(outcomes(links)).toEqual(['built', 'refused', 'refused', 'built']);
  expect(links[1]).toMatchObject({
    onTarget: true,
    refusal: expect.stringMatching(/^private\/b has filter=git-crypt, but is not encrypted/),
  });
  expect(links[2].refusal).toMatch(/^b.bin has filter=lfs, but is not a Git LFS pointer/);
});

test('clear text in an earlier commit lands by no strategy', async () => {
  const { branch, chain, inMirror, base } = await newProject({ '.gitattributes': 'key filter=git-crypt\n' });
  const mended = await branch({ key: '\0GITCRYPT\0noise' }, await branch({ key: 'in the clear' }));

  for (const strategy of ['merge', 'rebase'] as const)
    expect((await chain(base, [mended], { ...squash, strategy }))[0].refusal).toContain(
      'in one of its commits, key',
    );
  const [link] = await chain(base, [mended]);
  expect(await inMirror.git('log', '-p', '--text', link.commit)).toMatch(/^(?!.*in the clear).*noise/s);
});

test('a change from before a filter was set conflicts, and one that edits the attributes waits for a person', async () => {
  const { remote, branch, chain, base } = await newProject({ a: 'a' });
  const tip = await remote.commit('main', [base], { '.gitattributes': 'secret/* filter=crypt\n' });

  const links = await chain(tip, [
    await branch({ 'secret/early': 'in the clear' }),
    await branch({ 'secret/late': 'scrambled' }, tip),
    await branch({ 'secret/.gitattributes': '* -filter\n', 'secret/sly': 'in the clear' }, tip),
  ]);

  expect(links).toMatchObject([
    { outcome: 'conflict', conflictFiles: ['secret/early'] },
    { outcome: 'built', approvalReasons: [] },
    { outcome: 'built', approvalReasons: [{ code: 'protected_path', path: 'secret/.gitattributes' }] },
  ]);
});
