import { expect, test } from '@jest/globals';
import { connectForge, signInAsApp } from '@steward/forge';
import { until, type Stack } from '../harness';
import type { startGithub } from '../harness/forges/github';
import { tryWith, withClient } from './forge-client-scenarios';
import { protectedProject } from './pull-requests/projects';

/** What only GitHub has. */
export function githubScenarios(stack: Stack, github: Awaited<ReturnType<typeof startGithub>>) {
  test('an App pushes, uploads large files and merges with tokens that it renews, and no run sees its key', async () => {
    const { app } = github;
    const files = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
    const project = await protectedProject(stack, github, {}, { files, test: '! env | grep ^FORGE_APP' });
    const set = (name: string, value: string, ...more: string[]) =>
      project.steward.setSecret({ name, value, purposes: ['forge', ...more] });
    const forgeCheck = async () =>
      (await project.steward.checkProject()).checks.find(({ name }) => name === 'forge');
    await expect(set('FORGE_APP_KEY', app.key(), 'agent')).rejects.toThrow('only for the forge');
    await expect(set('FORGE_APP_KEY', app.key().slice(0, 200))).rejects.toThrow('whole .pem file');
    await set('FORGE_APP_KEY', `\ufeff${app.key().replaceAll('\n', '\r\n')}`);
    expect(await forgeCheck()).toMatchObject({
      ok: false,
      detail: expect.stringContaining('no FORGE_APP_ID'),
    });

    app.tokenLifeMs = 10_000;
    await set('FORGE_APP_ID', app.id);
    await project.steward.removeSecret('FORGE_TOKEN');
    expect(await forgeCheck()).toMatchObject({
      ok: true,
      detail: expect.stringContaining('App steward-app'),
    });
    app.tokenLifeMs = 3600_000;
    const ends = [...app.issued.values()]
      .map(({ until: end }) => end)
      .filter((end) => end < Date.now() + 10_000);
    await until('the first tokens have ended', () => ends.every((end) => end < Date.now()));
    await project.worker('w', `! env | grep ^FORGE_APP && echo large > logo.bin && echo ${app.id} > id`);

    await project.waitFor(await project.steward.createTask({ title: 'Add a logo' }), {
      resolution: 'merged',
    });

    expect([...github.largeFiles.values()]).toContainEqual({
      content: Buffer.from('large\n'),
      user: app.login,
    });
    expect(await project.states()).toEqual(['merged']);
  });

  test("an App's revoked token is replaced, and each fault of its set-up is named", async () => {
    const { app } = github;
    const { address, connect, inspect, open, repo } = await withClient(github);
    const signIn = (id = app.id) => signInAsApp(address, id, app.key());
    const client = await connect(signIn());
    const { number } = await open();
    await client.keepComment(number, 'state', 'one');
    await (await connect(signIn())).keepComment(number, 'state', 'two');
    app.issued.clear();

    await until('it has another token', () => client.mayWrite());

    expect(await repo.comments(number)).toMatchObject([
      { login: app.login, body: expect.stringContaining('two') },
    ]);
    await expect(inspect(signIn('1'))).rejects.toThrow('belong to the same App');
    app.isInstalled = false;
    await expect(inspect(signIn()).finally(() => (app.isInstalled = true))).rejects.toThrow(
      'install the App on',
    );
    app.permissions.statuses = 'read';
    const { problems } = await inspect(signIn()).finally(() => (app.permissions.statuses = 'write'));
    expect(problems).toEqual([expect.stringContaining('statuses=write')]);
  });

  test('forge try says what did not hold, goes on, and still cleans up', async () => {
    const { app } = github;
    const { repo } = await withClient(github, { name: 'scratch', open: true });
    app.permissions.statuses = 'read';

    const trying = tryWith(repo, app.key(), '--app-id', app.id);
    const { status, stdout } = await trying.finally(() => (app.permissions.statuses = 'write'));

    const failure = { outcome: 'failed', detail: expect.stringContaining('statuses=write') };
    expect(JSON.parse(stdout).steps.filter(({ outcome }) => outcome !== 'held')).toMatchObject([
      failure,
      failure,
    ]);
    expect([status, repo.labels.size]).toEqual([1, 0]);
  });

  test('a push that secret scanning refuses holds only its own change, and says where to allow it', async () => {
    const project = await protectedProject(stack, github, { open: true }, { land: 'push' });
    await project.steward.pauseQueue();
    const [leaking, clean] = await project.submitAll('leak', 'a');
    const unblock = `${github.url}/acme/shop/security/secret-scanning/unblock-secret/1`;
    const words = `error: GH013: Repository rule violations found for refs/heads/main.\n\n- GITHUB PUSH PROTECTION\n  - Push cannot contain secrets\n  ${unblock}`;
    await project.hook(
      'pre-receive',
      `read _ tip _; git cat-file -e $tip:leak 2>/dev/null || exit 0; echo '${words}'; exit 1`,
    );

    await project.steward.resumeQueue();

    await project.waitFor(clean!, { resolution: 'merged' });
    const { mergeDetail } = await project.waitFor(leaking!, { mergeStatus: 'failed' });
    expect(mergeDetail).toContain(`${unblock}\nThe forge's secret scanning has found a secret`);
    expect(await project.files()).toEqual(['README.md', 'a']);
  });

  test('the kinds of token are told apart', async () => {
    const { address, inspect } = await withClient(github, { checks: ['ci'] });
    const madeElsewhere = await signInAsApp(address, github.app.id, github.app.key()).gitToken();
    const says = (text: string) => [expect.stringContaining(text)];

    expect(await inspect()).toMatchObject({ how: 'with a classic token', problems: [] });
    expect(await inspect('github_pat_of_writer')).toMatchObject({
      how: 'with a fine-grained token',
      problems: says('cannot be given the Checks permission'),
    });
    expect(await inspect(madeElsewhere)).toMatchObject({ problems: says('ends within hours') });
  });

  test('project check names rules for signatures and workflows', async () => {
    const workflows = [{ path: '.github/workflows/audit.yml', repository_id: 1 }];
    const rules = [{ type: 'required_signatures' }, { type: 'workflows', parameters: { workflows } }];
    const project = await protectedProject(stack, github, { rules });

    const { ok, detail } = (await project.steward.checkProject()).checks.find(
      ({ name }) => name === 'forge',
    )!;

    expect(ok).toBe(false);
    expect(detail).toMatch(/requires signed commits.*--signing-key/);
    expect(detail).toContain('wait for the workflow .github/workflows/audit.yml');
  });

  test("an App's verdict counts if it does for GitHub, and a review keeps its lines", async () => {
    const { repo, client, open } = await withClient(github, { approvals: 1 });
    const pull = await open();
    repo.permissions['trusted[bot]'] = 'write';

    await repo.review(pull, 'APPROVED', '', [], 'stranger[bot]');
    expect(await client.reviews(pull.number)).toEqual([]);
    await repo.review(
      pull,
      'CHANGES_REQUESTED',
      '',
      [{ path: 'a', body: 'Other.', line: 1 }],
      'stranger[bot]',
    );
    const comments = [
      { path: 'a', body: 'A range.', start_line: 2, line: 3 },
      { path: 'a', body: 'Outdated.', original_line: 7 },
    ];
    await repo.review(pull, 'APPROVED', '', comments, 'trusted[bot]');

    const reviews = await client.reviews(pull.number);
    expect(reviews).toMatchObject([{ author: 'trusted[bot]', verdict: 'approved' }]);
    expect(await client.comments(pull.number, reviews[0]!.id)).toMatchObject([
      { startLine: 2, line: 3 },
      { line: 7 },
    ]);
  });

  test("a 422 keeps its details, and an owner's old name finds no other branch's pull request", async () => {
    const { address, client, open } = await withClient(github);
    await open();

    await expect(client.open('topic', 'main', { title: 'B', body: '' })).rejects.toThrow(
      'Validation Failed: A pull request already exists',
    );
    const renamed = await connectForge({ ...address, owner: 'old-name' }, github.tokens.writer);
    expect(await renamed.find('other', 'main')).toBeUndefined();
    expect(await renamed.find('topic', 'main')).toBeDefined();
  });

  test("a cancelled job is run again twice at most, and another App's check never", async () => {
    const { repo, client, head } = await withClient(github);
    const rerun = async (name: string, app?: 'other') => {
      await repo.report(head, name, 'cancelled', app);
      const check = (await client.checks(head)).find((it) => it.name === name)!;
      return [await client.rerun(check), await client.rerun(check)];
    };

    expect(
      [await rerun('ci'), await rerun('ci'), await rerun('ci'), await rerun('lint', 'other')].join(' '),
    ).toBe('pending,pending pending,pending needs_person,needs_person cancelled,cancelled');
    expect(repo.attemptsOn(head)).toBe(3);
  });
}
