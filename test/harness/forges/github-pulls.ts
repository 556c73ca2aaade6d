import type { Pull } from './forge';
import { invalid, type Routes, type SharedState } from './github-state';
import { readRefs } from './refs';

export interface PullRecord extends Pull {
  author: string;
  base: string;
  /** Its head is then only under `refs/pull`. */
  isFork: boolean;
  draft: boolean;
  labels: string[];
  events: {
    id: number;
    event: string;
    created_at: string;
    actor: { login: string };
    label?: { name: string; color: string };
  }[];
  mergeCommit?: string;
  /** The head and base that its mergeability has been worked out for. */
  workedOut?: string;
  reviews: {
    id: number;
    login: string;
    state: string;
    body: string;
    commit_id: string;
    submitted_at?: string;
    comments: object[];
  }[];
}

/** A repository's pull requests, as git has left them, with their list, their labels and their updates. */
export function pullRecords(shared: SharedState, dir: string, dismissesApprovals = false) {
  const { repo, site, target, touch, updatedAt } = shared;
  const pulls: PullRecord[] = [];
  const refOf = ({ isFork, number, branch }: PullRecord) =>
    isFork ? `refs/pull/${number}/head` : `refs/heads/${branch}`;
  let [seen, syncing] = ['', Promise.resolve()];

  /** Takes in what has been pushed. A pull request is merged once its base has its head. */
  async function takeInPushes() {
    const tips = readRefs(dir);
    const listing = JSON.stringify([...tips, pulls.length]);
    if (listing === seen) return;
    seen = listing;
    const bases = new Set(pulls.flatMap(({ base }) => (tips.has(`refs/heads/${base}`) ? base : [])));
    const contained = new Map<string, string>();
    for (const base of bases)
      contained.set(
        base,
        await repo.git('for-each-ref', '--format=%(objectname)', '--merged', `refs/heads/${base}`),
      );
    let updates = '';
    for (const pull of pulls.filter(({ state }) => state === 'open')) {
      const before = JSON.stringify(pull);
      const [head, own] = [tips.get(refOf(pull)), `refs/pull/${pull.number}/head`];
      if (dismissesApprovals && head && head !== pull.head)
        for (const review of pull.reviews) if (review.state === 'APPROVED') review.state = 'DISMISSED';
      pull.head = head ?? pull.head;
      if (tips.get(own) !== pull.head) updates += `update ${own} ${pull.head}\n`;
      if (contained.get(pull.base)?.includes(pull.head)) {
        const merges = (await repo.git('rev-list', '--merges', '--parents', pull.base)).split('\n');
        const mergeCommit = merges.find((line) => line.endsWith(pull.head))?.split(' ')[0] ?? pull.head;
        Object.assign(pull, { state: 'merged', mergeCommit });
      } else if (!head || !tips.has(`refs/heads/${pull.base}`)) pull.state = 'closed';
      if (JSON.stringify(pull) !== before) touch(pull.number);
    }
    if (updates) await repo.tryGit(['update-ref', '--stdin'], updates);
  }

  /** Runs `work` while nothing else reads or moves the refs. */
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = syncing.then(work);
    syncing = done.then(
      () => undefined,
      () => undefined,
    );
    return done;
  }
  const all = () => inTurn(takeInPushes).then(() => pulls);
  const current = async (number: unknown) => (await all()).find((it) => it.number === Number(number))!;

  function add(given: Pick<PullRecord, 'branch' | 'title' | 'author'> & Partial<PullRecord>) {
    const number = given.number ?? shared.nextNumber();
    const blank = {
      head: '',
      body: '',
      base: target,
      isFork: false,
      draft: false,
      labels: [],
      events: [],
      reviews: [],
    };
    pulls.push({ ...blank, number, url: `${site}/pull/${number}`, state: 'open', ...given });
    touch(number);
    return number;
  }

  const summaryOf = (pull: PullRecord) => ({
    ...{ number: pull.number, html_url: pull.url, title: pull.title, draft: pull.draft },
    user: { login: pull.author },
    state: pull.state === 'open' ? 'open' : 'closed',
    labels: pull.labels.map((name) => ({ name })),
    updated_at: updatedAt.get(pull.number),
    merged_at: pull.state === 'merged' ? updatedAt.get(pull.number) : null,
    // Until the merge this is a trial merge, which is on no branch.
    merge_commit_sha: pull.mergeCommit ?? 'f'.repeat(40),
    head: { sha: pull.head, ref: pull.branch, repo: { id: pull.isFork ? 2 : 1 } },
    base: { ref: pull.base, repo: { id: 1 } },
  });

  const routes: Routes = {
    async 'GET /pulls'({ head, state = 'open', sort = 'created', direction = 'desc' }) {
      const found = (await all())
        // A filter with another owner's name is ignored.
        .filter(({ branch, isFork }) => !head?.startsWith('acme:') || (`acme:${branch}` === head && !isFork))
        .map(summaryOf)
        .filter((it) => [it.state, 'all'].includes(state))
        .sort(
          (a, b) => (sort === 'updated' && a.updated_at!.localeCompare(b.updated_at!)) || a.number - b.number,
        );
      return [200, direction === 'desc' ? found.reverse() : found];
    },
    'GET /issues/{issue_number}/events': async ({ issue_number }) => [
      200,
      // The description has no shape for most kinds of event, so each is filled in as a label's.
      (await current(issue_number)).events,
    ],
    async 'PUT /pulls/{pull_number}/update-branch'({ pull_number, expected_head_sha }) {
      const pull = await current(pull_number);
      if (expected_head_sha !== pull.head) return invalid('expected head sha didn’t match current head ref.');
      const tree = await repo.git('merge-tree', '--write-tree', pull.head, pull.base);
      const message = `Merge branch '${pull.base}' into ${pull.branch}`;
      const merge = await repo.git('commit-tree', '-p', pull.head, '-p', pull.base, '-m', message, tree);
      await repo.git('update-ref', refOf(pull), merge);
      return [202, { message: 'Updating pull request branch.' }];
    },
  };

  async function edit({ number }: Pull, change: (pull: PullRecord) => unknown) {
    change(await current(number));
    touch(number);
  }

  const eventOf = (event: string, login: string) => ({
    id: shared.nextId(),
    event,
    created_at: shared.now(),
    actor: { login },
  });

  const people = {
    async openPull(
      branch: string,
      { fork = false, base = target, title = branch, login = fork ? 'reader' : 'dev' } = {},
    ) {
      const number = shared.nextNumber();
      if (fork) {
        await repo.git('update-ref', `refs/pull/${number}/head`, `refs/heads/${branch}`);
        await repo.git('update-ref', '-d', `refs/heads/${branch}`);
      }
      add({ number, branch, base, title, isFork: fork, author: login });
      return { ...(await current(number)) };
    },
    async pushToFork({ number }: Pull, branch: string) {
      await repo.git('update-ref', `refs/pull/${number}/head`, `refs/heads/${branch}`);
      await repo.git('update-ref', '-d', `refs/heads/${branch}`);
    },
    label: (pull: Pull, name: string, login = 'acme') =>
      edit(pull, ({ labels, events }) => {
        labels.push(name);
        events.push({ ...eventOf('labeled', login), label: { name, color: '000000' } });
      }),
    unlabel: (pull: Pull, name: string) =>
      edit(pull, (it) => (it.labels = it.labels.filter((label) => label !== name))),
    retarget: (pull: Pull, base: string) =>
      edit(pull, (it) => Object.assign(it, { base }).events.push(eventOf('base_ref_changed', 'acme'))),
    close: (pull: Pull, login = 'acme') =>
      edit(pull, (it) => Object.assign(it, { state: 'closed' }).events.push(eventOf('closed', login))),
    pulls: async () => (await all()).map((it) => ({ ...it })),
  };
  return { routes, people, all, current, add, edit, inTurn, summaryOf };
}
