import { basename } from 'node:path';
import { expect, test } from '@jest/globals';
import { until, waitFor, type Stack } from '../../harness';
import { scripted } from '../../harness/agents';
import type { startGithub } from '../../harness/forges/github';
import { LABEL, trackedProject } from './issues.scenarios';

/** What needs only one forge, and what only GitHub has. */
export function githubIssueScenarios(stack: Stack, github: Awaited<ReturnType<typeof startGithub>>) {
  test("under an App, a comment sends an issue's pull request back, and a person's merge is no cancellation", async () => {
    const project = await trackedProject(stack, github, { land: 'pull-request', review: 'forge' });
    const { steward, issues, repo, says } = project;
    await steward.setSecret({ name: 'FORGE_APP_KEY', value: github.app.key(), purposes: ['forge'] });
    await steward.setSecret({ name: 'FORGE_APP_ID', value: github.app.id, purposes: ['forge'] });
    await steward.removeSecret('FORGE_TOKEN');
    await steward.updateProject({ issueLabel: LABEL });
    await project.worker(
      'w',
      'if grep -q French "$STEWARD_PROMPT_FILE"; then echo salut; else echo hi; fi > a',
    );
    const number = await issues.open('Greet people', 'Say hello.');
    await issues.label(number, LABEL);
    const id = (await says(number, 'is in the merge queue, as')).taskId!;
    const waitsAfter = (fixes: number) =>
      project.syncUntil(`it waits for a review after ${fixes} fixes`, async () => {
        const [fix, ...others] = (await project.fixesOf({ id })).filter(({ status }) => status !== 'closed');
        const isLast = others.length === 0 && (await project.fixesOf({ id })).length === fixes;
        return isLast && fix?.mergeDetail?.includes('waits for an approving review');
      });

    await repo.comment(number, 'Thank you!');
    await waitsAfter(1);
    await repo.comment(number, 'In French, please.');
    await waitsAfter(2);
    const [pull, ...others] = await repo.pulls();
    await steward.pauseQueue();
    await repo.approve(pull!);
    await repo.merge(pull!);
    await issues.edit(number, { state: 'closed' });
    await says(number, 'has landed');

    expect(others).toEqual([]);
    expect(await project.origin.git('show', 'main:a')).toBe('salut');
    expect(await repo.comments(number)).toContainEqual(expect.objectContaining({ login: github.app.login }));
    await steward.updateProject({ issueLabel: '' });
  });

  test('a comment that comes just before a landing still reaches a worker, even under a flood of others', async () => {
    const project = await trackedProject(stack, github, { issueLabel: LABEL, test: waitFor('gate') });
    const { steward, issues, repo, says } = project;
    const number = await issues.open('Greet people', 'Say hello.');
    await issues.label(number, LABEL);
    const id = (await says(number, 'waits for a worker')).taskId!;
    await project.worker(
      'w',
      'if grep -q French "$STEWARD_PROMPT_FILE"; then echo salut; else echo hi; fi > a',
    );
    await project.reached('gate');

    await repo.comment(number, 'In French, please.');
    for (let count = 0; count < 110; count++) await repo.comment(number, 'Me too.', 'reader');
    await project.release('gate');

    await project.waitFor({ id }, { resolution: 'merged' });
    expect(await project.origin.git('show', 'main:a')).toBe('salut');
    await steward.updateProject({ issueLabel: '' });
  });

  test.each(['push', 'pull-request'])(
    'a change whose issue cannot be read says so, and lands once it can be (by a %s)',
    async (land) => {
      const project = await trackedProject(stack, github, {
        issueLabel: LABEL,
        ...(land !== 'push' && { land }),
      });
      const { steward, issues, says } = project;
      const number = await issues.open('Greet people', 'Say hello.');
      await issues.label(number, LABEL);
      const id = (await says(number, 'waits for a worker')).taskId!;

      github.state.issuesFail = true;
      try {
        await project.worker('w', 'echo hi > a');
        await until('it says why', async () =>
          /a last reading of its issue .*Server Error/.test((await steward.explainTask(id)).message),
        );
        if (land === 'push')
          await project.waitFor(await project.submit({ b: 'b' }), { resolution: 'merged' });
        expect(await project.files()).not.toContain('a');
        expect((await steward.getQueue()).holds).toEqual([]);
      } finally {
        github.state.issuesFail = false;
      }

      await says(number, 'has landed');
      await steward.updateProject({ issueLabel: '' });
    },
  );

  test("an issue becomes a goal, which is withdrawn with it and closes it once the plan's tasks have landed", async () => {
    const project = await trackedProject(stack, github, { issueLabel: LABEL, issuesAs: 'goals' });
    const { steward, issues, repo, says } = project;
    const create = (title: string) => ({
      tool: 'acs_create_work',
      args: { agent_id: 'd', title, plan_id: '{{match.1}}' },
    });
    await scripted(project, { name: 'd', role: 'director' }, [
      { when: /The plan (pl-\w+) has been made/, do: [create('a'), create('b'), { say: 'Planned.' }] },
    ]);
    const number = await issues.open('Write letters', 'Two of them.');
    await issues.label(number, LABEL);
    const planId = (await says(number, 'is working on this')).planId!;
    const tasks = await until('both are planned', async () => {
      const found = await steward.listTasks({ planId });
      return found.length === 2 && found;
    });

    await issues.unlabel(number, LABEL);
    await says(number, 'the label was taken off');
    await expect(steward.createTask({ title: 'c', planId })).rejects.toMatchObject({
      reason: 'plan_withdrawn',
    });
    await issues.label(number, LABEL);
    await repo.comment(number, 'Keep them short.');
    await says(number, 'is working on this');
    const commit = `git commit -qm "Add $STEWARD_TASK_TITLE" -m "Fixes #${number}"`;
    await project.worker('w', `cp "$STEWARD_PROMPT_FILE" "$STEWARD_TASK_TITLE"; git add .; ${commit}`);
    await steward.waitForTasks(tasks.map(({ id }) => id));

    await says(number, 'has landed');
    expect(await issues.isOpen(number)).toBe(false);
    expect(await project.origin.git('show', 'main:b')).toContain('Keep them short.');
    expect(await project.origin.git('log', '--format=%B', 'main')).not.toContain(`#${number}`);
    const mail = (await steward.getChannelMessages('@d')).filter(
      ({ sender }) => sender === `issue ${number}`,
    );
    expect(mail.map(({ kind }) => kind)).toEqual(['goal', 'message', 'message', 'message']);
    await steward.updateProject({ issueLabel: '' });
    await steward.stopAgent('d');
  });

  test('a backlog is taken in with few requests, and polling it counts for nothing', async () => {
    const count = Number(process.env.STEWARD_TEST_ISSUES ?? 120);
    const { steward, issues, repo } = await trackedProject(stack, github);
    for (let n = 0; n < count; n++) await issues.label(await issues.open(`Bug ${n}`, '', `user-${n}`), LABEL);
    const byApp = await issues.open('Labelled by an app', '');
    await issues.label(byApp, LABEL, 'acme[bot]');
    issues.age();
    const { answers } = github.state;
    const name = basename(repo.remote.url, '.git');
    async function countedBy(work: () => Promise<unknown>) {
      const from = answers.length;
      await work();
      const own = answers.slice(from).filter(({ account }) => account === `writer ${name}`);
      return own.filter(({ status }) => status !== 304);
    }
    const posts = (counted: typeof answers) => counted.filter(({ status }) => status === 201);

    const intake = await countedBy(async () => {
      await steward.updateProject({ issueLabel: LABEL });
      await steward.syncIssues();
    });

    const taken = (await steward.getIntake()).issues;
    expect(taken.filter(({ state }) => state === 'waiting')).toHaveLength(count);
    expect(taken[0]).toMatchObject({ number: byApp, state: 'refused' });
    expect(posts(intake).length).toBeGreaterThan(0);
    expect(posts(intake).length).toBeLessThanOrEqual(50);
    const reads = (counted: typeof answers) => counted.filter(({ url }) => !url.includes('/comments'));
    expect(reads(intake).length).toBeLessThan(15 + count / 10);
    // Steward's own comments change the issues, so it takes a few looks to come to rest.
    await until('a look is free', async () => (await countedBy(() => steward.syncIssues())).length === 0);
    await repo.comment(count, 'And another thing.');
    const change = await countedBy(() => steward.syncIssues());
    expect((await steward.getTask(taken[1]!.taskId!)).messages).toHaveLength(1);
    expect(reads(change).length).toBeLessThan(15);
    if (process.env.STEWARD_TEST_ISSUES) {
      const byRoute = (counted: typeof answers) =>
        counted.reduce((sums, { route }) => ({ ...sums, [route]: (sums[route] ?? 0) + 1 }), {});
      console.log({ intake: byRoute(intake), change: byRoute(change) });
    }
    await steward.updateProject({ issueLabel: '' });
  });
}
