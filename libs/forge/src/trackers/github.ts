import { isMarked } from '../conversation';
import { unless } from '../errors';
import type { Forge } from '../forge';
import { REPO } from '../http';
import { commonCalls, ISSUES, latestOf, toHeading, type Listed } from './common';
import type { Act, Issue, Tracker } from './tracker';

type Actor = { __typename: string; login: string } | null;
interface Happening {
  actor: Actor;
  createdAt: string;
}
interface Nodes<T> {
  nodes: T[];
}

interface Node {
  number: number;
  url: string;
  state: string;
  title: string;
  body: string;
  createdAt: string;
  updatedAt: string;
  lastEditedAt: string | null;
  author: Actor;
  editor: Actor;
  repository: { id: string };
  labels: Nodes<{ name: string }>;
  renames: Nodes<Happening>;
  events: Nodes<Happening & { id: string; label?: { name: string } }>;
  comments: Comments;
}

interface Comments extends Nodes<{
  id: string;
  body: string;
  author: Actor;
  createdAt: string;
  lastEditedAt: string | null;
}> {
  pageInfo: { hasPreviousPage: boolean; startCursor: string | null };
}

interface Answer {
  repository: { id: string } & Record<`i${number}`, Node | null>;
}

const COMMENTS = `{
  pageInfo { hasPreviousPage startCursor }
  nodes { id body createdAt lastEditedAt author { __typename login } }
}`;
const EARLIER = `query($owner: String!, $repo: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { comments(last: 100, before: $before) ${COMMENTS} } }
}`;

/** Only GraphQL says who last edited a body. It also reads many issues at once, under a limit of its own. */
const FRAGMENTS = `
fragment who on Actor { __typename login }
fragment whole on Issue {
  number url state title body createdAt updatedAt lastEditedAt
  author { ...who } editor { ...who } repository { id }
  labels(first: 100) { nodes { name } }
  renames: timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) {
    nodes { ... on RenamedTitleEvent { createdAt actor { ...who } } }
  }
  events: timelineItems(last: 100, itemTypes: [LABELED_EVENT, REOPENED_EVENT]) {
    nodes {
      ... on LabeledEvent { id createdAt actor { ...who } label { name } }
      ... on ReopenedEvent { id createdAt actor { ...who } }
    }
  }
  comments(last: 100) ${COMMENTS}
}`;
/** For more people than this, one list of the collaborators is cheaper than a question about each. */
const FEW = 3;

export function githubTracker(forge: Forge): Tracker {
  const { api } = forge;
  const common = commonCalls(forge);
  const headingsOf = (listed: Listed[]) => listed.filter((it) => !it.pull_request).map(toHeading);

  async function withAllComments(node: Node): Promise<Node> {
    let { nodes, pageInfo } = node.comments;
    while (pageInfo.hasPreviousPage) {
      const { repository } = await api.graphql<{ repository: { issue: { comments: Comments } } }>(EARLIER, {
        number: node.number,
        before: pageInfo.startCursor,
      });
      const earlier = repository.issue.comments;
      [nodes, pageInfo] = [[...earlier.nodes, ...nodes], earlier.pageInfo];
    }
    return { ...node, comments: { nodes, pageInfo } };
  }

  return {
    ...common,
    isMetered: true,

    // `since` as a parameter would make each request a new one, which always counts.
    async changed(since) {
      const order = { state: 'all', sort: 'updated', direction: 'desc' };
      const listed = since
        ? await api.list<Listed>(`GET ${ISSUES}`, order, { until: (it) => new Date(it.updated_at) < since })
        : await api.call<Listed[]>(`GET ${ISSUES}`, { ...order, per_page: 1 });
      return { headings: headingsOf(listed), latest: latestOf(listed) };
    },

    // Oldest first, so that a new issue changes only the last page.
    labelled: async (labels) =>
      headingsOf(await api.list<Listed>(`GET ${ISSUES}`, { labels, sort: 'created', direction: 'asc' })),

    async read(numbers) {
      const issues = numbers.map((number) => `i${number}: issue(number: ${number}) { ...whole }`).join(' ');
      const query = `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { id ${issues} } }`;
      const { repository } = await api.graphql<Answer>(query + FRAGMENTS, {}, true);
      const nodes = numbers.flatMap((number) => {
        const node = repository[`i${number}`];
        return node && node.repository.id === repository.id ? node : [];
      });
      return (await Promise.all(nodes.map(withAllComments))).map(toIssue);
    },

    // The list is refused to a token without `read:org`, and has only those whom the token can see.
    async writersAmong(logins, likely = []) {
      if (logins.length <= FEW) return common.writersAmong(logins);
      const all = await api
        .list<{ login: string; permissions?: { push: boolean } }>(`GET ${REPO}/collaborators`, {
          permission: 'push',
        })
        .catch(unless(403, 404));
      const listed = logins.filter((login) => all?.some((it) => it.login === login && it.permissions?.push));
      const missed = await common.writersAmong(likely.filter((login) => !listed.includes(login)));
      return all && missed.length === 0 ? listed : common.writersAmong(logins);
    },
  };
}

/** GraphQL gives an app's name without "[bot]", and a user may have that very name. */
function actOf(actor: Actor, at: string): Act {
  const login = actor && (actor.__typename === 'Bot' ? `${actor.login}[bot]` : actor.login);
  return { login: (actor?.__typename !== 'Mannequin' && login) || '', at: new Date(at) };
}

function toIssue(node: Node): Issue {
  const { number, url, title, body, lastEditedAt } = node;
  const [rename] = node.renames.nodes;
  return {
    number,
    url,
    title,
    body,
    isOpen: node.state === 'OPEN',
    updatedAt: new Date(node.updatedAt),
    labels: node.labels.nodes.map(({ name }) => name),
    created: actOf(node.author, node.createdAt),
    renamed: rename && actOf(rename.actor, rename.createdAt),
    edited: lastEditedAt ? actOf(node.editor, lastEditedAt) : undefined,
    knowsEdits: true,
    events: node.events.nodes.map(({ id, label, actor, createdAt }) => ({
      id,
      label: label?.name,
      act: actOf(actor, createdAt),
    })),
    comments: node.comments.nodes
      .filter((it) => !isMarked(it.body))
      .map((it) => ({ id: it.id, body: it.body, act: actOf(it.author, it.lastEditedAt ?? it.createdAt) })),
  };
}
