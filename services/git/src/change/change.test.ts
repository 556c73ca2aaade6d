import { expect, test } from '@jest/globals';
import { limits, present } from '@steward/api';
import { changeOf, newProject, squash, type Files } from '../repository.fixture';
import { scannersOf } from '../scan/scanner';
import { diff } from './diff';
import { invert } from './invert';
import { findSides } from './sides';

type Project = Awaited<ReturnType<typeof newProject>>;

const numbered = (edits: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? index + 1}\n`).join('');
const version = (commit: string) => ({ commit, beneath: [] });

async function compare({ origin, mirror }: Project, what: Parameters<typeof findSides>[1], options = {}) {
  await origin.fetch();
  const sides = await findSides(mirror, what, async () => (await origin.resolve('main')).commit);
  const all = { renames: true, paths: [], maxPatchBytes: limits.patchBytes, ...options };
  const files = [];
  for await (const file of diff(await scannersOf(mirror)(), sides, all)) files.push(file);
  return files;
}

const changedLines = (files: { patch: string }[]) =>
  files.flatMap(({ patch }) => patch.split('\n').filter((line) => /^[-+](?![-+]{2} )/.test(line)));

test('each file has its own patch, whatever its kind, name and content', async () => {
  const project = await newProject({ old: numbered(), gone: 'x\n', link: 'text\n' });
  const commit = await project.branch({
    old: null,
    'new name': numbered({ 2: 'two' }),
    gone: null,
    link: ['120000', 'gone'],
    image: 'a\0b',
    'odd:1:\\t\\nü': 'diff --git a/x b/x\n',
    large: 'line\n'.repeat(50_000),
  });

  const files = await compare(project, { version: version(commit) }, { maxPatchBytes: 1000 });

  expect(files).toMatchObject([
    { path: 'gone', status: 'deleted', removed: 1, patch: expect.stringMatching(/\n-x\n$/) },
    { path: 'image', status: 'added', binary: true, patch: expect.stringContaining('Binary files') },
    { path: 'large', added: 50_000, truncated: true, patch: expect.stringMatching(/^[^]{900,995}line\n$/) },
    { path: 'link', status: 'modified', patch: expect.stringMatching(/-text\n[^]*\+gone\n/) },
    { path: 'new name', oldPath: 'old', status: 'renamed', added: 1, removed: 1, truncated: false },
    { path: 'odd:1:\t\nü', patch: expect.stringMatching(/\n\+diff --git a\/x b\/x\n$/) },
  ]);
  expect(await compare(project, { version: version(commit) }, { paths: ['old'] })).toEqual([files[4]]);
});

test('a UTF-16 file is compared as text', async () => {
  const project = await newProject({ a: '' }, { bare: false });
  async function save(text: string) {
    project.remote.write('wide', Buffer.from(`\uFEFFsame\n${text}\n`, 'utf16le'));
    await project.remote.git('add', '.');
    await project.remote.git('commit', '-m', text);
    return project.remote.git('rev-parse', 'HEAD');
  }
  await save('ä');
  await project.remote.git('checkout', '-b', 'work');

  expect(changedLines(await compare(project, { version: version(await save('ö')) }))).toEqual(['-ä', '+ö']);
});

test('a secret of several lines is masked, and the lines after it keep their numbers', async () => {
  const project = await newProject({ a: '' });
  const body = Array.from({ length: 5 }, (_, row) => Buffer.from(`row ${row} `.repeat(8)).toString('base64'));
  const edge = (word: string) => [`-----${word} RSA`, 'PRIVATE', 'KEY-----'].join(' ');
  const commit = await project.branch({ key: [edge('BEGIN'), ...body, edge('END'), 'after\n'].join('\n') });

  const lines = changedLines(await compare(project, { version: version(commit) }));

  expect(lines).toHaveLength(8);
  expect(lines.join()).not.toContain(body[2]);
});

test("what changed since the last look leaves out the target's moves, after a rebase or a merge", async () => {
  const project = await newProject({ a: numbered() });
  const since = version(await project.branch({ a: numbered({ 1: 'read' }) }));
  const moved = await project.remote.commit('main', [project.base], { a: numbered({ 15: 'theirs' }), b: '' });
  const next: Files = { a: numbered({ 1: 'read', 15: 'theirs', 30: 'new' }), b: '' };

  for (const parents of [[moved], [since.commit, moved]]) {
    const files = await compare(project, { version: version(await project.branch(next, ...parents)), since });
    expect(changedLines(files)).toEqual(['-30', '+new']);
  }

  const clash = await project.remote.commit('main', [moved], { a: numbered({ 1: 'clash' }) });
  const resolved = await project.branch({ a: numbered({ 1: 'both' }) }, clash);
  expect(await compare(project, { version: version(resolved), since })).toMatchObject([
    { path: 'a', conflicted: true, patch: expect.stringContaining('+both') },
  ]);
});

/** Lands commits in one batch, and gives each one's landing. */
async function land(project: Project, commits: string[], settings = squash) {
  await project.origin.fetch();
  const links = await project.chain((await project.origin.resolve('main')).commit, commits, settings);
  const tip = present(links.at(-1)).commit;
  await project.inMirror.git('push', project.remote.dir, `${tip}:refs/heads/main`);
  return links.map(({ taskId, commit }) => ({ taskId, commit, viaPullRequest: false }));
}

async function undo(project: Project, landed: Awaited<ReturnType<typeof land>>[number] | undefined) {
  await project.origin.fetch();
  const request = {
    target: 'main',
    landed: present(landed),
    title: 'Two steps',
    reason: 'Why.',
    timeMs: 0,
    dryRun: false,
  };
  const result = await invert(project.mirror, squash, await project.origin.resolve('main'), request);
  await project.inMirror.git('push', '--force', project.remote.dir, `${result.commit}:refs/heads/undo`);
  return result;
}

test.each([
  ['squash', /^Revert "Work on change-2"\n\nThis reverts commit \w{40}\.\n\nWhy\.\n$/],
  [
    'merge',
    /^Revert "Merge branch 'work'"\n\nThis reverts commit \w{40}, reversing\nchanges made to \w{40}\./,
  ],
  ['rebase', /^Revert "Two steps"\n\n(This reverts commit \w{40}\.\n){2}\nWhy\.\n$/],
] as const)(
  'one landing in a batch is read and undone whole, with the strategy %s',
  async (strategy, message) => {
    const project = await newProject({ a: numbered() });
    const settings = { ...squash, strategy };
    const before = await project.branch({ before: '' });
    const change = await project.branch({ b: 'b\n' }, await project.branch({ a: numbered({ 1: 'one' }) }));
    const after = await project.branch({ a: numbered({ 30: 'last' }) });
    const [, landed] = await land(project, [before, change, after], settings);
    expect(changedLines(await compare(project, { landed }))).toEqual(['-1', '+one', '+b']);

    const { commit, later } = await undo(project, landed);
    await land(project, [commit], settings);

    expect(await project.inMirror.git('log', '-1', '--format=%B', commit)).toMatch(message);
    expect(later).toMatchObject([{ taskId: changeOf(after).taskId, files: ['a'] }]);
    expect(await project.remote.files('main')).toEqual(['a', 'before']);
    expect(`${await project.remote.git('show', 'main:a')}\n`).toBe(numbered({ 30: 'last' }));
    await expect(undo(project, landed)).rejects.toMatchObject({ reason: 'already_reverted' });
  },
);

test('a change that added nothing is not taken for the one before it, nor undone once it is off the target', async () => {
  const project = await newProject({ a: '' });
  const [first, empty] = await land(project, [
    await project.branch({ b: '' }),
    await project.branch({ b: '' }),
  ]);
  expect(empty?.commit).toBe(first?.commit);

  expect(await compare(project, { landed: empty })).toEqual([]);
  await expect(undo(project, empty)).rejects.toThrow('added nothing to main');
  await project.remote.git('update-ref', 'refs/heads/main', project.base);
  await expect(undo(project, first)).rejects.toThrow('no longer on main');
});
