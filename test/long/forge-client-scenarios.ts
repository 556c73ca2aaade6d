import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { connectForge, inspectSignIn, locate, type SignIn } from '@steward/forge';
import { cleanEnv, repository, run, stewardBin, until } from '../harness';
import type { ForgeRepository, Protection, TestForge } from '../harness/forges/forge';

/** A repository with a `main` and the branch `topic`, and the client alone. */
export async function withClient<Forge extends TestForge>(forge: Forge, protection: Protection = {}) {
  const repo = (await forge.repository(protection)) as Awaited<ReturnType<Forge['repository']>>;
  const clone = repository(await mkdtemp(join(tmpdir(), 'steward-clone-')));
  await clone.init('--initial-branch', 'main');
  await clone.commit({ a: 'a\n' });
  await clone.git('push', repo.remote.push, 'main');
  await repo.remote.onFirstPush();
  const head = await clone.commit({ a: 'a\nb\nc\n' });
  await clone.git('push', repo.remote.push, 'main:topic');
  await rm(clone.dir, { recursive: true });

  const address = locate(repo.remote.url)!;
  const connect = (signIn: SignIn = forge.tokens.writer) => connectForge(address, signIn);
  const client = await connect();
  async function open() {
    const { number } = await until('it opens', () => client.open('topic', 'main', { title: 'A', body: '' }));
    return (await repo.pulls()).find((it) => it.number === number)!;
  }
  async function inspect(signIn?: SignIn) {
    const as = await connect(signIn);
    return inspectSignIn(as, 'main', (await as.rules('main'))!, { pullRequests: true, issues: true });
  }
  return { repo, address, head, client, connect, open, inspect };
}

/** What the client must do on every forge. */
export function clientScenarios(forge: TestForge) {
  test("one comment is kept up to date across connections, on any page, and a stranger's marker is not ours", async () => {
    const { repo, client, connect, open } = await withClient(forge);
    const { number } = await open();
    await repo.comment(number, '<!-- steward:state -->\nMerged.', 'reader');
    // A whole page, of each forge's size.
    const before = client.kind === 'github' ? 100 : 50;
    for (let count = 1; count < before; count++) await repo.comment(number, `Comment ${count}`);

    await Promise.all(['one', 'two'].map((text) => client.keepComment(number, 'state', text)));
    await (await connect()).keepComment(number, 'state', 'three');

    const comments = await repo.comments(number);
    expect(comments[0]!.body).toContain('Merged.');
    expect(comments.slice(before)).toMatchObject([
      { login: 'writer', body: '<!-- steward:state -->\nthree' },
    ]);
  });

  test('our status is cut to fit and is no check, and a cancelled check has not failed', async () => {
    const { repo, client, head } = await withClient(forge, { checks: ['steward', 'ci'] });

    await client.setStatus(head, { state: 'pending', description: `🚀 ${'long '.repeat(100)}` });
    await repo.report(head, 'ci', 'cancelled');

    expect(await repo.statuses(head)).toContainEqual(
      expect.objectContaining({ context: 'steward', state: 'pending' }),
    );
    expect(await client.checks(head)).toMatchObject([{ name: 'ci', state: 'cancelled' }]);
    expect((await client.rules('main'))!.checks).toMatchObject([{ name: 'ci' }]);
  });

  test('only those who may push have write access, and the documented token lacks nothing', async () => {
    const { client, inspect } = await withClient(forge, { checks: ['ci'] });

    const logins = ['acme', 'writer', 'reader', 'nobody', ''];
    expect(await Promise.all(logins.map((it) => client.hasWriteAccess(it)))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect((await inspect()).problems).toEqual([]);
  });

  test("a pull request is found only by its own branch's name", async () => {
    const { client, open } = await withClient(forge);
    const { number } = await open();

    expect(await client.find('topic', 'main')).toMatchObject({ number });
    expect(await client.find('top', 'main')).toBeUndefined();
  });

  test('forge try refuses a repository that is in use, and in a scratch one tries each call and leaves nothing open', async () => {
    const [used, busy, scratch] = [
      await withClient(forge),
      await withClient(forge, { name: 'scratch' }),
      await withClient(forge, { name: 'scratch', open: true }),
    ];
    await busy.open();

    expect(await tryWith(used.repo, forge.tokens.writer)).toMatchObject(refusal('it is called shop'));
    expect(await tryWith(busy.repo, forge.tokens.writer)).toMatchObject(refusal('open pull requests'));
    const origin = repository(scratch.repo.remote.dir);
    const branches = () => origin.git('-c', 'safe.directory=*', 'for-each-ref', 'refs/heads');
    const before = await branches();
    const { status, stdout } = await tryWith(scratch.repo, `${forge.tokens.writer}\r\n`);

    const { steps } = JSON.parse(stdout);
    const skipped =
      scratch.client.kind === 'gitea' ? [{ outcome: 'skipped', name: expect.stringContaining('304') }] : [];
    expect(steps.filter(({ outcome }) => outcome !== 'held')).toMatchObject(skipped);
    expect([status, steps.length]).toEqual([0, 18]);
    expect((await scratch.repo.pulls()).map(({ state }) => state)).toEqual(['merged', 'closed', 'merged']);
    expect(await branches()).toBe(before);
  });
}

const refusal = (text: string) => ({ status: 2, stderr: expect.stringContaining(text) });

export const tryWith = ({ remote }: Pick<ForgeRepository, 'remote'>, input: string, ...flags: string[]) =>
  run(process.execPath, [stewardBin, 'forge', 'try', remote.url, '--json', ...flags], {
    input,
    env: cleanEnv(tmpdir()),
  });
