import { PULL } from '../common';
import { OWN_STATUS } from '../conversation';
import { ForgeError, unless } from '../errors';
import { REPO } from '../http';
import { inert } from '../inert';
import { inspectSignIn } from '../permissions';
import { pullsOf } from '../pulls';
import { eventually, needed, same, Skipped, type Steps, type Trial } from './step';

const wording = { title: 'A trial by Steward', body: '`steward forge try` made this, and closes it again.' };

/** Opens a pull request that adds a file to the trial's base branch. */
async function offer(trial: Trial, part: string, more: { title?: string; draft?: boolean } = {}) {
  const { forge, bench, made } = trial;
  await bench.push(part, await bench.commit(needed(made.base), part));
  const [head, base] = [bench.branchOf(part), bench.branchOf('base')];
  if (!more.draft)
    return eventually(trial, 'it to open', () => forge.open(head, base, { ...wording, ...more }));
  const { number } = await forge.api.call<{ number: number }>(`POST ${REPO}/pulls`, {
    head,
    base,
    ...wording,
    ...more,
  });
  return forge.read(number);
}

const merged = (trial: Trial, number: number) =>
  eventually(trial, 'it to show as merged', async () => {
    const pull = await trial.forge.read(number);
    return pull.state === 'merged' && pull;
  });

export const pullSteps: Steps = {
  async 'The sign-in has every permission'({ forge, main }) {
    const rules = needed(await forge.rules(main.branch));
    const { problems } = await inspectSignIn(forge, main.branch, rules, { pullRequests: true, issues: true });
    if (problems.length > 0) throw new Error(problems.join('\n'));
  },

  async 'Git can push, and the API shows the branch'(trial) {
    const { forge, bench, main, made } = trial;
    await bench.push('base', main.tip);
    const rules = await eventually(trial, 'the branch to show', () => forge.rules(bench.branchOf('base')));
    same('its tip', rules.tip, main.tip);
    made.base = main.tip;
  },

  async 'A request that finds no change is answered with 304'({ forge, bench, made }) {
    needed(made.base);
    if (forge.kind !== 'github') throw new Skipped('only GitHub counts requests');
    const read = () => forge.api.send(`GET ${REPO}/branches/{branch}`, { branch: bench.branchOf('base') });
    await read();
    same('whether it was', (await read()).isCached, true);
  },

  async "A pull request opens, and is found again by its branch's name"(trial) {
    const { forge, bench, made } = trial;
    made.pull = await offer(trial, 'change');
    const find = (part: string) => forge.find(bench.branchOf(part), bench.branchOf('base'));
    same(
      'the one found',
      (await eventually(trial, 'it to be found', () => find('change'))).number,
      made.pull.number,
    );
    same('the one of another branch', await find('none'), undefined);
  },

  async 'A second one from that branch is refused, with the reason'({ forge, bench, made }) {
    needed(made.pull);
    const refusal = await forge
      .open(bench.branchOf('change'), bench.branchOf('base'), wording)
      .catch((error: unknown) => error);
    if (!(refusal instanceof ForgeError)) throw new Error('it was opened');
    if (!/already exists/i.test(refusal.words)) throw refusal;
  },

  async 'The forge works out that it can be merged'(trial) {
    const { number } = needed(trial.made.pull);
    await eventually(
      trial,
      'that',
      async () => (await trial.forge.read(number)).mergeability === 'mergeable',
    );
  },

  async 'One comment is kept up to date, also after a restart'(trial) {
    const { number } = needed(trial.made.pull);
    await trial.forge.keepComment(number, 'trial', 'First.');
    await (await trial.reconnect()).keepComment(number, 'trial', 'Second.');
    const ours = (await pullsOf(trial.forge).remarks(number)).filter(({ body }) =>
      body.includes('steward:trial'),
    );
    same(
      'what it says',
      ours.map(({ body }) => body.split('\n').at(-1)),
      ['Second.'],
    );
  },

  // Rendering tells nobody.
  async "Users' text mentions nobody"({ forge, owner }) {
    const render = (text: string) =>
      forge.api.call<string>('POST /markdown', { text, mode: forge.kind === 'github' ? 'gfm' : 'comment' });
    const mentions = async (text: string) => (await render(text)).includes('<a ');
    const text = `\`\`\`\n\`\`\`\n@${owner} was here`;
    if (!(await mentions(text)))
      throw new Error(`a plain @${owner} is not shown as a mention, so nothing can be told`);
    for (const form of ['block', 'inline', 'plain'] as const)
      same(`whether the form ${form} mentions`, await mentions(inert(text, form)), false);
  },

  async "Statuses are set and read, and Steward's own is no check"({ forge, made }) {
    const { head: sha } = needed(made.pull);
    await forge.setStatus(sha, { state: 'success', description: `🚀 ${'A long description. '.repeat(20)}` });
    for (const state of ['failure', 'success'])
      await forge.api.call(`POST ${REPO}/statuses/{sha}`, { sha, state, context: 'trial' });
    const checks = (await forge.checks(sha)).filter(({ name }) => ['trial', OWN_STATUS].includes(name));
    same(
      'their state',
      checks.map(({ name, state }) => `${name} ${state}`),
      ['trial passed'],
    );
  },

  async "A review's comment keeps its file and line"({ forge, bench, made }) {
    const { number } = needed(made.pull);
    const path = bench.branchOf('change');
    const comments = [
      { path, body: 'Here.', ...(forge.kind === 'github' ? { line: 2 } : { new_position: 2 }) },
    ];
    const review = { number, event: 'COMMENT', body: 'A review.', comments };
    const { id } = await forge.api.call<{ id: number }>(`POST ${PULL}/reviews`, review);
    await forge.reviews(number);
    same(
      'its place',
      (await forge.comments(number, id)).map((it) => [it.path, it.line]),
      [[path, 2]],
    );
  },

  async 'A label shows in the lists, with who set it'(trial) {
    const { forge, bench, made } = trial;
    const [{ number }, pulls] = [needed(made.pull), pullsOf(forge)];
    const label = { name: bench.name, color: 'ededed' };
    made.label = (await forge.api.call<{ id: number }>(`POST ${REPO}/labels`, label)).id;
    await forge.api.call(`POST ${REPO}/issues/{number}/labels`, { number, labels: [bench.name] });
    for (const list of [() => pulls.listOpen(), () => pulls.listUpdated(0)])
      await eventually(trial, 'the label to show', async () =>
        (await list()).some((it) => it.labels.includes(bench.name)),
      );
    const { by } = await eventually(trial, 'its event to show', () => pulls.labelling(number, bench.name));
    same('who set it', by, await forge.account());
  },

  async 'A draft is read as one, and can be closed'(trial) {
    const { forge } = trial;
    const draft = forge.kind === 'github' ? { draft: true } : { title: `WIP: ${wording.title}` };
    const pull = await offer(trial, 'draft', draft).catch(unless(422));
    if (!pull) throw new Skipped('the repository takes no drafts');
    same('its state', pull.mergeability, 'draft');
    await forge.close(pull.number, 'Closed by the trial.');
    same('its state', (await forge.read(pull.number)).state, 'closed');
  },

  async 'The forge brings a branch up to date'(trial) {
    const { forge, bench, made } = trial;
    const [{ number, head }, pulls] = [needed(made.pull), pullsOf(forge)];
    const moved = await bench.commit(needed(made.base), 'other');
    await bench.push('base', moved);
    made.base = moved;
    await eventually(
      trial,
      'the forge to take the request',
      async () => !(await pulls.update(needed(await pulls.read(number)))),
    );
    made.pull = await eventually(trial, 'a new head', async () => {
      const pull = await forge.read(number);
      return pull.head !== head && pull;
    });
  },

  async 'A merge is refused for another head, and lands the tree of its own'(trial) {
    const { forge, bench, made } = trial;
    const { number, target } = needed(made.pull);
    const [method] = await forge.mergeMethods(target, false);
    if (!method) throw new Skipped('the repository allows no merge method but a rebase');
    const pull = await eventually(trial, 'it to be mergeable', async () => {
      const now = await forge.read(number);
      return now.mergeability === 'mergeable' && now;
    });
    const tree = await bench.local([
      'rev-parse',
      `${await bench.fetch(bench.branchOf('change'), 50)}^{tree}`,
    ]);
    same(
      'whether it merged another head',
      (await forge.merge({ ...pull, head: needed(made.base) }, method)).merged,
      false,
    );
    await eventually(trial, 'the merge', async () => {
      const result = await forge.merge(pull, method);
      if (!result.merged && !result.isTransient) throw new Error(result.reason);
      return result.merged;
    });
    const { mergeCommit } = await merged(trial, number);
    made.base = await bench.fetch(target, 50);
    same('the merge commit', mergeCommit, made.base);
    same('the tree', await bench.local(['rev-parse', `${made.base}^{tree}`]), tree);
  },

  async 'A merge commit that is pushed leaves a pull request as merged'(trial) {
    const { bench, made } = trial;
    const pulls = pullsOf(trial.forge);
    if (!(await pulls.acceptsPushedMerges()))
      throw new Skipped("the repository's settings do not allow that");
    const { number, head } = await offer(trial, 'pushed');
    const commit = await bench.local([
      'commit-tree',
      '-p',
      needed(made.base),
      '-p',
      head,
      '-m',
      'Merge',
      `${head}^{tree}`,
    ]);
    await bench.push('base', commit);
    await pulls.tellOfPushedMerge(number, commit);
    await merged(trial, number);
  },
};
