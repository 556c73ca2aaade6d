import { expect, test } from '@jest/globals';
import { repository, sandboxFallbackFlags, useCluster, waitFor } from '../harness';

const stack = useCluster();

const conventional = `! git log --no-merges --format=%s "$STEWARD_BASE_COMMIT..HEAD" | grep -v '^feat: '`;
const last = (project, format) => project.origin.git('log', '-1', `--format=${format}`, 'main');

test("a worker's message lands under the project's author and template, and the title only where it wrote none", async () => {
  const project = await stack.project({
    authorName: 'Shop Bot',
    authorEmail: 'bot@example.com',
    commitTemplate: '{subject} ({id})\n\n{body}',
  });
  await project.worker(
    'w',
    `echo x > "$STEWARD_TASK_ID"; [ "$STEWARD_TASK_TITLE" = Quiet ] ||
    { git add -A; git commit -qsm 'feat(cart): keep carts' -m 'They expired.'; echo x > left-over; }`,
  );

  const first = await project.steward.createTask({ title: 'Carts vanish' });
  await project.waitFor(first, { resolution: 'merged' });
  expect(await last(project, '%an <%ae>%n%B')).toMatch(
    `Shop Bot <bot@example.com>\nfeat(cart): keep carts (${first.id})\n\nThey expired.\n\nSigned-off-by: Shop Bot <bot@example.com>\nSteward-Task: ${first.id}\n`,
  );
  expect(await project.files()).toContain('left-over');

  await project.steward.updateProject({ authorName: '', authorEmail: '', commitTemplate: '' });
  await project.waitFor(await project.steward.createTask({ title: 'Quiet' }), { resolution: 'merged' });
  expect(await last(project, '%an: %s')).toBe('w: Quiet');
});

test.each([
  ['amends it', 'squash', false, 'git commit -q --amend -m "feat: good"'],
  ['amends it after the target has moved', 'rebase', true, 'git commit -q --amend -m "feat: good"'],
  [
    'gives the task a message',
    'squash',
    false,
    'steward task update "$STEWARD_TASK_ID" --commit-message "feat: good"',
  ],
])(
  'a commit that the gate refuses for its message lands once a fix %s',
  async (_, strategy, moves, command) => {
    const project = await stack.project({ test: conventional, strategy });
    const task = await project.submit({ a: 'a' }, { message: 'bad' });
    await project.waitFor(task, { mergeStatus: 'test_failed' });
    if (moves) await project.pushToTarget({ b: 'b' });
    await project.steward.checkProject();

    await project.worker('w', command);

    await project.waitFor(task, { resolution: 'merged' });
    expect(await last(project, '%an: %s')).toBe('Test Author: feat: good');
    expect(await project.fixesOf(task)).toHaveLength(1);
  },
);

test('a reworded branch is not judged by the gates of its old message, under any name', async () => {
  const project = await stack.project({ test: conventional, autoMerge: false });
  await project.waitFor(await project.submit({ a: 'a' }, { message: 'bad' }), { mergeStatus: 'test_failed' });

  const task = await project.submit({ a: 'a' }, { name: 'again', message: 'feat: good' });
  await project.waitFor(task, { mergeStatus: 'awaiting_approval' });

  await project.submit({ a: 'a' }, { name: 'again', message: 'bad again' });
  await project.waitFor(task, { mergeStatus: 'test_failed' });
});

test('a branch that forks from the middle of a cancelled change does not land that part', async () => {
  const project = await stack.project();
  await project.steward.pauseQueue();
  await project.pushBranch({ first: 'x' }, { name: 'part' });
  const lower = await project.submit({ second: 'x' }, { from: 'origin/part' });
  const upper = await project.submit({ own: 'x' }, { from: 'origin/part' });

  await project.steward.cancelTask(lower.id);

  expect(await project.steward.getTask(upper.id)).toMatchObject({ status: 'deferred' });
  await expect(project.steward.submitBranches(['part'])).rejects.toMatchObject({ reason: 'withheld' });
});

test('a message that is given during the gate is tested too, and none can be given after the landing', async () => {
  const project = await stack.project({
    test: `${waitFor('go')}; git log -1 --format=%s >> "$SCRATCH/tested"`,
  });
  const task = await project.submit({ a: 'a' }, { message: 'old' });
  await project.reached('go');
  const update = () => stack.cli(['task', 'update', task.id, '--commit-message', 'new\n\nWhy.']);

  expect(await update()).toMatchObject({ status: 0 });
  await project.release('go');

  await project.waitFor(task, { resolution: 'merged' });
  expect(await last(project, '%B')).toMatch(/^new\n\nWhy\.\n\nSteward-Task/);
  expect(await project.scratchLines('tested')).toContain('new');
  expect((await update()).stderr).toContain('has landed');
});

test('a commit that waits for the push is made again with a new message', async () => {
  const project = await stack.project({ push: false });
  const task = await project.submit({ a: 'a' }, { message: 'old' });
  await project.waitFor(task, { mergeStatus: 'awaiting_push' });

  await project.steward.updateTask(task.id, { commitMessage: 'new' });
  await project.steward.updateProject({ push: true });

  await project.waitFor(task, { resolution: 'merged' });
  expect(await project.subjects()).toEqual(['Start', 'new']);
});

test('a file that should have been encrypted is rejected by name, and a reverted branch is refused', async () => {
  const project = await stack.project({
    files: { '.gitattributes': 'private/** filter=git-crypt\n' },
    deleteBranch: false,
  });
  const [clear, good] = [await project.submit({ 'private/key': 'clear' }), await project.submit({ a: 'a' })];

  expect((await project.waitFor(clear, { mergeStatus: 'rejected' })).mergeDetail).toContain(
    'private/key has filter=git-crypt',
  );
  await project.waitFor(good, { resolution: 'merged' });
  await project.pushToTarget({ a: null });

  const again = await stack.cli(['submit', good.branch, '--project', project.name]);
  expect(again).toMatchObject({ status: 1, stderr: expect.stringContaining('has been reverted on main') });
  expect(await project.files()).toEqual(['.gitattributes']);
});

test('the committer is whoever first ran init', async () => {
  const repo = repository(`${stack.dir}/mine`);
  await repo.init('--initial-branch', 'main');
  await repo.commit({ a: 'a' });
  async function initAs(name) {
    await repo.git('config', 'user.name', name);
    await repo.git('config', 'user.email', 'me@example.com');
    return JSON.parse(
      (await stack.cli(['init', '--test', 'true', '--json', ...sandboxFallbackFlags], { cwd: repo.dir }))
        .stdout,
    );
  }

  expect(await initAs('Zoë Ada')).toMatchObject({
    committerName: 'Zoë Ada',
    committerEmail: 'me@example.com',
  });
  expect(await initAs('Another')).toMatchObject({ committerName: 'Zoë Ada' });
  const refused = await stack.cli(['project', 'set', '--project', 'mine', '--author-name', 'a <b>']);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('must not contain "<"') });
});

const madeUpKey = ['AKIA', 'Q7'.repeat(8)].join('');
const everythingOn = ({ origin }) => origin.git('cat-file', '--batch-all-objects', '--batch');

test('secrets go back to the worker masked, and a fix that only deletes them leaves no trace', async () => {
  const project = await stack.project({
    strategy: 'merge',
    copy: { '.env': Buffer.from('NODE_ENV=development\nDB_PASSWORD=tr0ub4dor\n') },
  });
  await project.steward.setSecret({ name: 'DEPLOY', value: 'correct horse battery', purposes: ['agent'] });
  await project.worker(
    'w',
    `if [ -e leaks ]; then rm -r leaks; exit; fi
    mkdir leaks; cp .env leaks/env.bak; echo "$DEPLOY" | base64 > leaks/deploy; echo "$STEWARD_TOKEN" > leaks/token
    echo ${stack.token} > leaks/admin
    echo ${madeUpKey} > leaks/aws; echo NODE_ENV=development > feature; git add -A; git commit -qm 'Add a feature'`,
  );

  const task = await project.steward.createTask({ title: 'Feature' });
  await project.waitFor(task, { resolution: 'merged' });

  const fixes = await project.fixesOf(task);
  expect(fixes).toHaveLength(1);
  const { description } = await project.steward.getTask(fixes[0]!.id);
  expect(description.replace(/, commit \w{12}/g, '').match(/^leaks.*/gm)).toEqual([
    'leaks/admin:1: the secret STEWARD_ADMIN_TOKEN',
    'leaks/aws:1: an AWS access key',
    'leaks/deploy:1: the secret DEPLOY, in base64',
    'leaks/env.bak: the whole of the copied file .env',
    'leaks/env.bak:2: a value of .env',
    'leaks/token:1: a Steward token',
  ]);
  expect(description + (await everythingOn(project))).not.toMatch(
    /AKIA|tr0ub4dor|correct horse|Y29ycmVj|stw_/,
  );
  expect(await project.origin.git('log', '--format=%an: %s', 'main')).toContain('w: Add a feature');
  expect(await project.files()).toEqual(['README.md', 'feature']);
  expect(await project.untestedTips()).toEqual([]);
});

test('a person approves a false hit once the change is sent back or deferred, and an agent cannot', async () => {
  const project = await stack.project();
  const sentBack = await project.submit({ fixture: madeUpKey });
  const deferred = await project.submit({ other: madeUpKey.replace('Q', 'R') });
  for (const task of [sentBack, deferred]) await project.waitFor(task, { mergeStatus: 'rejected' });
  await project.steward.deferTask(deferred.id);
  const { token } = await project.steward.createToken({ name: 'outsider', role: 'agent' });

  const refused = await stack.cli(['queue', 'approve', sentBack.id], { env: { STEWARD_TOKEN: token } });
  expect(refused.stderr).toContain('operator');
  await project.steward.approveTask(sentBack.id);
  await project.waitFor(sentBack, { resolution: 'merged' });
  expect(await project.fixesOf(sentBack)).toMatchObject([{ resolution: 'cancelled' }]);
  expect(await project.files()).toEqual(['README.md', 'fixture']);

  await project.steward.approveTask(deferred.id);
  await project.waitFor(deferred, { resolution: 'merged' });
});

test('a secret that is stored while a change waits for its push keeps it back', async () => {
  const project = await stack.project({ push: false });
  await project.worker('w', '[ -e notes ] && rm notes || echo correct horse battery > notes; echo a > a');
  const task = await project.steward.createTask({ title: 'Notes' });
  await project.waitFor(task, { mergeStatus: 'awaiting_push' });
  await project.steward.setSecret({ name: 'LATE', value: 'correct horse battery', purposes: ['forge'] });

  await stack.cli(['queue', 'push', '--project', project.name, '--timeout', '1s']);

  await project.waitFor(task, { mergeStatus: 'rejected' });
  expect(await everythingOn(project)).not.toContain('correct horse');
});
