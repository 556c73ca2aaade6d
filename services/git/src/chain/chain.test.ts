import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { land } from '../origin/land';
import { changeOf, newFolder, newProject, repositoryAt, squash } from '../repository.fixture';
import { chainBuilder } from './chain';

const lines = (edits: Record<number, string> = {}) =>
  Array.from({ length: 20 }, (_, index) => `${edits[index] ?? `line ${index}`}\n`).join('');
const outcomes = (links: { outcome: string; onTarget: boolean }[]) =>
  links.map(({ outcome, onTarget }) => (onTarget ? `${outcome} on target` : outcome));

type Project = Awaited<ReturnType<typeof newProject>>;

async function landAlone(project: Project, commit: string) {
  const move = await project.moveOf(commit);
  await land(project.origin, move);
  return move.tip;
}

test('a task’s own message lands as typed, with the first author, and names its task and source', async () => {
  const { remote, mirror, origin, inMirror, base } = await newProject({ a: 'a' });
  const begun = await remote.commit('work', [base], { b: 'b' }, 'Bégun');
  const fixed = await remote.commit('work', [begun], { c: 'c' }, 'Fixer');
  await origin.fetch();
  const message = '-n `id` $(id) é\n# not a comment\n\ndone\nreset x';

  const [link] = await chainBuilder(mirror)(squash, base, [
    { ...changeOf(fixed), taskId: 't-1', commitMessage: message },
  ]);

  expect(await inMirror.git('show', '-s', '--format=%P|%an|%cn|%ct|%B', link!.commit)).toBe(
    `${base}|Bégun|Steward|1800000000|${message}\n\nCo-authored-by: Fixer <fixer@example.test>\nSteward-Task: t-1\nSteward-Source: ${fixed}\n`,
  );
  expect(await inMirror.git('for-each-ref', 'refs/steward')).toBe('');
});

test('the chain goes on past conflicts and empty changes, and says which are so on the target too', async () => {
  const { remote, branch, chain, inMirror, base } = await newProject({ text: lines(), other: 'old' });
  const tip = await remote.commit('main', [base], { other: 'target' });
  const links = await chain(tip, [
    await branch({ text: lines({ 0: 'first' }) }),
    await branch({ text: lines({ 0: 'rival' }) }),
    await branch({ other: 'mine' }),
    await branch({ text: lines({ 0: 'first' }) }),
    await branch({}),
    base,
    await remote.commit('unrelated', [], { x: 'x' }),
    await branch({ text: lines({ 19: 'last' }) }),
  ]);

  expect(outcomes(links)).toEqual([
    ...['built', 'conflict', 'conflict on target', 'empty', 'empty on target', 'empty on target'],
    ...['conflict on target', 'built'],
  ]);
  expect(links.slice(1, 3).map(({ conflictFiles }) => conflictFiles)).toEqual([['text'], ['other']]);
  expect(`${await inMirror.git('show', `${links.at(-1)!.commit}:text`)}\n`).toBe(
    lines({ 0: 'first', 19: 'last' }),
  );
});

test('submodules, pointers, binaries, links, modes, renames and odd names arrive as they are', async () => {
  const [one, two, three] = ['1', '2', '3'].map((digit) => digit.repeat(40));
  const start = {
    module: ['160000', one!] as [string, string],
    old: lines(),
    run: 'x',
    '.gitattributes': '*.bin filter=lfs\n',
  };
  const { branch, chain, inMirror, base } = await newProject(start);
  const edits: Parameters<typeof branch>[0][] = [
    { module: ['160000', two!] },
    { 'big.bin': 'version https://git-lfs.github.com/spec/v1\n', image: '\0\x01\x02' },
    { run: ['100755', 'x'], link: ['120000', 'run'] },
    { 'a \\"b\\"\\n\\\\/\\377 -é': 'odd', ':colon': 'odd' },
    { old: null, new: lines() },
  ];
  const changes = [];
  for (const files of [...edits, { old: lines({ 3: 'edited' }) }]) changes.push(await branch(files));
  const rival = await branch({ module: ['160000', three!] });
  const whole = await branch(Object.assign({}, ...edits, { new: lines({ 3: 'edited' }) }));

  const links = await chain(base, [...changes, rival]);

  expect(links.at(-1)).toMatchObject({
    outcome: 'conflict',
    conflictFiles: ['module'],
    tree: await inMirror.git('rev-parse', `${whole}^{tree}`),
  });
});

describe('stacked branches', () => {
  async function stacked() {
    const project = await newProject({ text: lines() });
    const lower = await project.branch({ text: lines({ 0: 'lower' }), scaffold: 'x' });
    const upper = await project.branch({ text: lines({ 0: 'upper' }), scaffold: null }, lower);
    return { ...project, lower, upper };
  }

  test.each(['squash', 'merge'] as const)('the lower is ahead in the chain (%s)', async (strategy) => {
    const { chain, inMirror, base, lower, upper } = await stacked();

    const links = await chain(base, [lower, upper, lower], { ...squash, strategy });

    expect(outcomes(links)).toEqual(['built', 'built', 'empty']);
    expect(links[1]!.tree).toBe(await inMirror.git('rev-parse', `${upper}^{tree}`));
    expect(await inMirror.git('show', '-s', '--format=%P', links[1]!.commit)).toBe(
      strategy === 'merge' ? `${links[0]!.commit} ${upper}` : links[0]!.commit,
    );
  });

  test('the lower was squashed, and the target has since changed the same file', async () => {
    const project = await stacked();
    const squashed = await landAlone(project, project.lower);
    const tip = await project.remote.commit('main', [squashed], { text: lines({ 0: 'lower', 19: 'later' }) });

    const [link] = await project.chain(tip, [project.upper]);

    expect(await project.inMirror.files(link!.commit)).toEqual(['text']);
    expect(await project.inMirror.git('show', `${link!.commit}:text`)).toMatch(/^upper\n.*later$/s);
  });

  test('the upper has merged a target that holds the squash and has changed its lines', async () => {
    const project = await stacked();
    const squashed = await landAlone(project, project.lower);
    const later = await project.remote.commit('main', [squashed], { text: lines({ 0: 'later' }) });
    const upper = await project.branch({ text: lines({ 0: 'resolved' }) }, project.upper, later);

    const [link] = await project.chain(later, [upper]);

    expect(link!.tree).toBe(await project.inMirror.git('rev-parse', `${upper}^{tree}`));
  });

  test('a lower one that conflicts takes the upper with it', async () => {
    const { chain, branch, base, lower } = await stacked();
    const rival = await branch({ text: lines({ 0: 'rival' }) });

    expect(outcomes(await chain(base, [rival, lower, await branch({ more: 'x' }, lower)]))).toEqual([
      'built',
      'conflict',
      'conflict',
    ]);
  });

  test('a landed branch stays landed after a revert, but not after a rewind', async () => {
    const project = await stacked();
    const squashed = await landAlone(project, project.lower);
    const reverted = await project.remote.commit('main', [squashed], { text: lines(), scaffold: null });

    expect(outcomes(await project.chain(reverted, [project.lower]))).toEqual(['empty on target']);
    expect(outcomes(await project.chain(project.base, [project.lower]))).toEqual(['built']);
  });

  test('a cherry-pick of what landed on another branch does not hide the rest of that branch', async () => {
    const { remote, branch, chain, inMirror, base } = await newProject({ a: 'a' });
    const earlier = await branch({ earlier: 'x' });
    const message = `Fix\n\nSteward-Task: t-1\nSteward-Source: ${await branch({ fix: 'y' }, earlier)}\n`;
    const develop = await remote.commit('develop', [earlier], { fix: 'y' }, 'Author', message);
    const picked = await remote.commit('main', [base], { fix: 'y' }, 'Author', message);

    const [link] = await chain(picked, [develop]);

    expect(await inMirror.files(link!.commit)).toEqual(['a', 'earlier', 'fix']);
  });

  test('a rebased landing counts as far as the mirror has its sources', async () => {
    const { remote, chain, base, lower, upper } = await stacked();
    const trailers = (source) => `Work\n\nSteward-Task: t-1\nSteward-Source: ${source}\n`;
    const files = { text: lines({ 0: 'lower' }), scaffold: 'x' };
    const first = await remote.commit('main', [base], files, 'Author', trailers(lower));
    const second = await remote.commit('main', [first], { more: 'x' }, 'Author', trailers('1'.repeat(40)));

    expect(outcomes(await chain(second, [upper]))).toEqual(['built']);
  });

  describe.each(['squash', 'rebase', 'merge'] as const)('commits that landed elsewhere (%s)', (strategy) => {
    /** `lower` and then two commits on it have landed, and nothing has built on the landed commits. */
    async function landed() {
      const project = await stacked();
      const { remote, branch, chain, inMirror, base, lower } = project;
      const fix = await branch({ test: 'y' }, await branch({ fix: 'y' }, lower));
      const links = await chain(base, [lower, fix], { ...squash, strategy });
      const elsewhere = await remote.commit('main', [base], { text: lines({ 19: 'elsewhere' }) });
      const [clone, top] = [repositoryAt(newFolder()), links[1]!.commit];
      await inMirror.git('update-ref', 'refs/heads/landed', top);
      await clone.git('clone', '--template=', inMirror.dir, '.');
      await clone.git('fetch', remote.dir, 'main');
      async function pick(after: string) {
        const commits = await clone.git('rev-list', '--first-parent', '--reverse', `${after}..${top}`);
        await clone.git('checkout', '--detach', elsewhere);
        await clone.git('cherry-pick', '-m1', ...commits.split('\n'));
        await clone.git('push', remote.dir, 'HEAD:main');
        return clone.git('rev-parse', 'HEAD');
      }
      return { ...project, fix, pick, lowerLanded: links[0]!.commit };
    }

    test('a cherry-pick does not hide what its source stood on', async () => {
      const { branch, chain, inMirror, lower, fix, pick, lowerLanded } = await landed();
      const picked = await pick(lowerLanded);

      for (const parent of [lower, fix]) {
        const [link] = await chain(picked, [await branch({ later: 'x' }, parent)]);
        expect(await inMirror.files(link!.commit)).toEqual(['fix', 'later', 'scaffold', 'test', 'text']);
        expect(await inMirror.git('show', `${link!.commit}:text`)).toMatch(/^lower\n.*elsewhere$/s);
      }
      expect(outcomes(await chain(picked, [lower]))).toEqual(['built']);
    });

    test('copies of all of them count, so a stacked branch brings only its own commits', async () => {
      const { chain, inMirror, base, upper, pick } = await landed();

      const [link] = await chain(await pick(base), [upper]);

      expect(await inMirror.files(link!.commit)).toEqual(['fix', 'test', 'text']);
      expect(await inMirror.git('show', `${link!.commit}:text`)).toMatch(/^upper\n.*elsewhere$/s);
    });
  });

  test("a trailer in a user's message does not make a branch count as landed", async () => {
    const { mirror, origin, branch, chain, base, lower } = await stacked();
    const change = {
      ...changeOf(await branch({ x: 'x' })),
      commitMessage: `Hi\n\nSteward-Task: t-1\nSteward-Source: ${lower}\n`,
    };
    await origin.fetch();
    const [link] = await chainBuilder(mirror)(squash, base, [change]);

    expect(outcomes(await chain(link!.commit, [lower]))).toEqual(['built']);
  });
});

test('protected paths are those that the link changes, after renames', async () => {
  const { remote, branch, chain, base } = await newProject({
    '.steward/prompts/.a': lines(),
    notes: lines({ 1: 'n' }),
    'ci/x': 'x',
  });
  const tip = await remote.commit('main', [base], { notes: null, '.steward/prompts/b': lines({ 1: 'n' }) });
  const changes = [
    await branch({ notes: lines({ 1: 'n', 9: 'edited' }) }),
    await branch({ '.steward/prompts/.a': null, moved: lines() }, tip),
    await branch({ 'ci/x': null, 'ci/y\\nz': 'y', 'app/[id].ts': 'x' }),
    await branch({ cider: 'x' }),
  ];

  const links = await chain(tip, changes, {
    ...squash,
    protect: ['.steward/prompts/**', 'ci', 'app/[id].ts'],
  });

  expect(links.map(({ approvalReasons }) => approvalReasons.map(({ path }) => path))).toEqual([
    ['.steward/prompts/b'],
    ['.steward/prompts/.a'],
    ['app/[id].ts', 'ci/x', 'ci/y\nz'],
    [],
  ]);
});

test('each link is judged by its own difference, against the gate that is beneath it', async () => {
  const manifest = (test: string) => JSON.stringify({ scripts: { test } });
  const suite = "test('adds', () => assert.equal(add(1, 2), 3));";
  const { branch, chain, base } = await newProject({
    'package.json': manifest('node --test'),
    'check.sh': 'set -e\n',
    'a.test.js': suite,
    'b.test.js': `${suite}${' '.repeat(3_000_000)}`,
  });
  const scripted = await branch({ 'package.json': `\uFEFF${manifest('sh check.sh')}` });
  const changes = [
    scripted,
    await branch({ notes: 'x' }, scripted),
    await branch({ 'check.sh': 'exit 0\n' }),
    await branch({ 'a.test.js': ['120000', 'notes'] }),
    await branch({ 'b.test.js': suite }),
  ];

  const links = await chain(base, changes, {
    ...squash,
    gate: { commands: ['npm test'], runsWorkflows: false },
  });

  expect(links.map(({ approvalReasons }) => approvalReasons)).toEqual([
    [{ code: 'script_changed', path: 'package.json', name: 'test' }],
    [],
    [{ code: 'script_changed', path: 'check.sh' }],
    [{ code: 'test_removed', path: 'a.test.js', name: 'adds' }],
    [{ code: 'too_large', path: 'b.test.js' }],
  ]);
});

test('a lineup is built the same every time, and what is remembered needs no git', async () => {
  const { branch, chain, mirror, base } = await newProject({ text: lines() });
  const commits = [
    await branch({ text: lines({ 0: 'a' }) }),
    await branch({ b: 'b' }),
    await branch({ text: lines({ 19: 'c' }) }),
  ];
  const links = await chain(base, commits);
  appendFileSync(
    join(mirror.directory, 'config'),
    '[commit]\ngpgSign=true\n[i18n]\ncommitEncoding=latin1\n[user]\nname=X\n',
  );
  const build = chainBuilder(mirror);
  const changes = commits.map(changeOf);

  await build(squash, base, changes.slice(0, 1));
  expect(await build(squash, base, changes)).toEqual(links);
  expect(await build(squash, links[0]!.commit, changes.slice(1))).toEqual(links.slice(1));

  renameSync(mirror.directory, `${mirror.directory}-away`);
  expect(await build(squash, base, changes)).toEqual(links);
  await expect(build(squash, base, [{ ...changes[0]!, message: 'Another' }])).rejects.toThrow('git');
});

test('candidates are signed with an SSH key, and a key that cannot sign says so', async () => {
  const { branch, chain, inMirror, base } = await newProject({ a: 'a' });
  const key = join(newFolder(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  inMirror.write('signers', `steward@localhost ${readFileSync(`${key}.pub`, 'utf8')}`);
  const commits = [await branch({ b: 'b' }), await branch({ c: 'c' })];

  const links = await chain(base, commits, { ...squash, signing: { key, format: 'ssh' } });

  const log = ['-c', 'gpg.ssh.allowedSignersFile=signers', 'log', '--format=%G?', links[1]!.commit];
  expect(await inMirror.git(...log)).toBe('G\nG\nN');
  await expect(
    chain(base, commits, { ...squash, signing: { key: `${key}-gone`, format: 'ssh' } }),
  ).rejects.toMatchObject({ reason: 'cannot_sign' });
});
