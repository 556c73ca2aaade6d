import { setTimeout as sleep } from 'node:timers/promises';
import { startGithub } from '../harness/forges/github';
import { githubLimits, isCounted, usageOf, type Answered } from '../harness/forges/github-limits';
import { addFileBranches } from '../harness/repository';
import { startStack } from '../harness/stack';
import { until } from '../harness/until';
import { check, type Row } from './measure';

const [PULLS, ISSUES, LABELLED_ISSUES] = [200, 1000, 50];
/** A shorter run is scaled to an hour, which counts the App's one renewal several times over. */
const MINUTES = Number(process.env.STEWARD_BENCH_MINUTES ?? 10);
const EVENT_MS = 30_000;
const CI_MS = 30_000;
const TARGET = githubLimits.countedAnHour / 5;

export async function* forgeSuite(): AsyncGenerator<Row> {
  const [stack, github] = await Promise.all([startStack(), startGithub()]);
  try {
    yield* measure(stack, github);
    check(github.state.faults.length === 0, github.state.faults.slice(0, 5).join('\n'));
  } finally {
    await Promise.all([stack.stop(), github.stop()]);
  }
}

async function* measure(
  stack: Awaited<ReturnType<typeof startStack>>,
  github: Awaited<ReturnType<typeof startGithub>>,
): AsyncGenerator<Row> {
  const repo = await github.repository({ checks: ['ci'], approvals: 1 });
  const project = await stack.project({
    remote: repo.remote,
    originToken: github.tokens.writer,
    land: 'pull-request',
  });
  const { steward, origin } = project;
  for (const [name, value] of Object.entries({
    FORGE_APP_ID: github.app.id,
    FORGE_APP_KEY: github.app.key(),
  }))
    await steward.setSecret({ name, value, purposes: ['forge'] });

  // Every pull request is in the queue and waits for a review, so each has to be watched.
  const names = Array.from({ length: PULLS }, (_, n) => `change-${n}`);
  await addFileBranches(origin, 'main', names);
  const issues: number[] = [];
  for (let n = 0; n < ISSUES; n++) issues.push(await repo.issues.open(`Issue ${n}`, 'It is broken.'));
  for (const number of issues.slice(0, LABELLED_ISSUES)) await repo.issues.label(number, 'steward');
  repo.issues.age();
  const seenAt = new Map<string, number>();
  for (const pull of await Promise.all(names.map((name) => repo.openPull(name)))) {
    await repo.report(pull.head, 'ci', true);
    seenAt.set(pull.head, Infinity);
    await repo.label(pull, 'merge');
  }
  const pulls = await repo.pulls();

  const { answers } = github.state;
  const account = `${github.app.login} ${new URL(repo.remote.url).pathname.split('/')[2]!.replace('.git', '')}`;
  const since = (from: number) => answers.filter((it) => it.account === account && it.at >= from);
  await steward.updateProject({ mergeLabel: 'merge', issueLabel: 'steward' });
  const labelledAt = Date.now();
  const isShown = async () => {
    await sleep(2000);
    const counts = await Promise.all(pulls.map(async ({ number }) => (await repo.comments(number)).length));
    return counts.every((count) => count > 0);
  };
  await until('every pull request has its comment', isShown, 1800_000);
  const intakeMinutes = (Date.now() - labelledAt) / 60_000;
  // Steward's own comments are updates, which it reads in turn.
  const isOver = () => since(Date.now() - 35_000).filter(isCounted).length <= 3;
  await until('the intake is over', isOver, 600_000);
  const intake = since(0).filter(isCounted).length;

  let approved = 0;
  const pick = <T>(from: T[], n: number) => from[(n * 37) % from.length]!;
  const onPull = (n: number) => repo.comment(pick(pulls, n).number, 'Looks fine so far.');
  const onIssue = (n: number) => repo.comment(pick(issues, n), 'Me too.', 'reader');
  const push = (n: number) => {
    const { branch } = pick(pulls.slice(PULLS / 2), n);
    return project.pushBranch({ [branch]: `again ${n}` }, { name: branch, from: `origin/${branch}` });
  };
  const approve = async () => repo.approve((await repo.pulls())[approved++]!);
  const open = async (n: number) =>
    repo.issues.label(await repo.issues.open(`New ${n}`, 'Please.'), 'steward');
  const events = [approve, onIssue, push, onPull, open, onIssue, onPull, push, onIssue, onPull];

  const began = Date.now();
  // Its next request is refused, and so Steward takes a new token, for which no earlier answer counts as known.
  github.app.issued.clear();
  for (let n = 0; Date.now() < began + MINUTES * 60_000;) {
    await sleep(1000);
    if (Date.now() >= began + n * EVENT_MS) await events[n % events.length]!(n++);
    for (const { head } of await repo.pulls()) {
      if (!seenAt.has(head)) seenAt.set(head, Date.now());
      if (Date.now() < seenAt.get(head)! + CI_MS) continue;
      await repo.report(head, 'ci', true);
      seenAt.set(head, Infinity);
    }
  }
  const window = since(began);
  const scale = 3600_000 / (Date.now() - began);
  const merged = (await repo.pulls()).filter(({ state }) => state === 'merged').length;
  const tasks = await steward.listTasks();
  check(merged >= Math.max(1, approved - 1), `${merged} of ${approved} approved ones were merged`);
  check(tasks.length > PULLS + LABELLED_ISSUES, `there are only ${tasks.length} tasks`);

  const hourly = (some: Answered[]) => Math.round(some.length * scale);
  const counted = window.filter(isCounted);
  const share = (value: number, limit: number) => ({
    steward: String(value),
    baseline: `GitHub allows ${limit}`,
    result: `${Math.round((100 * value) / limit)}%`,
  });
  yield {
    measure: `Counted requests to take it all in, once, in ${intakeMinutes.toFixed(1)} minutes`,
    ...share(intake, githubLimits.countedAnHour),
  };
  // A query is a read, though GitHub has another limit for those.
  const reads = counted.filter(({ route }) => /^GET |\/graphql$/.test(route));
  yield {
    measure: `Counted reads an hour, from ${MINUTES} minutes with ${merged} merged`,
    ...share(hourly(reads), githubLimits.countedAnHour),
    target: { text: `under ${TARGET}`, met: hourly(reads) < TARGET },
  };
  const writes = counted.filter((it) => !reads.includes(it));
  yield { measure: 'Writes an hour', ...share(hourly(writes), githubLimits.countedAnHour) };
  const routes = [...new Set(counted.map(({ route }) => route))].map(
    (route) =>
      [
        route.replace('/repos/{owner}/{repo}', ''),
        hourly(counted.filter((it) => it.route === route)),
      ] as const,
  );
  for (const [route, count] of routes.sort((a, b) => b[1] - a[1]))
    yield { measure: `Of those, \`${route}\``, steward: String(count), baseline: '', result: '' };
  yield {
    measure: 'All requests a minute, on average',
    steward: String(Math.round(hourly(window) / 60)),
    baseline: '',
    result: '',
  };

  const usages = since(0).map(({ at }) => usageOf(answers, account, at));
  for (const [limit, measure] of [
    ['pointsAMinute', 'Points in the busiest minute, intake included'],
    ['creationsAMinute', 'Creations in the busiest minute, intake included'],
  ] as const) {
    const most = Math.max(...usages.map((usage) => usage[limit]));
    yield {
      measure,
      ...share(most, githubLimits[limit]),
      target: { text: 'under the limit', met: most < githubLimits[limit] },
    };
  }
}
