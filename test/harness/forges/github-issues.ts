import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { npmFolder } from '../tools';
import type { Routes, SharedState } from './github-state';
import type { TestIssues } from './issues';

interface Issue {
  number: number;
  title: string;
  body: string;
  state: string;
  login: string;
  createdAt: string;
  labels: string[];
  edit?: { login: string; at: string };
  events: { __typename: string; id: string; createdAt: string; actor: object; label?: { name: string } }[];
}

const actorOf = (login: string) => ({
  __typename: login.endsWith('[bot]') ? 'Bot' : 'User',
  login: login.replace('[bot]', ''),
});
const typeOf = (name: string) => name.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase();

let loading: ReturnType<typeof loadSchema> | undefined;

/** GitHub's own schema, by which each query is checked and answered. */
async function loadSchema() {
  const folder = await npmFolder('@octokit/graphql-schema@16.0.0', 'graphql@16.16.0');
  const { buildClientSchema, graphql } = createRequire(join(folder, 'index.js'))('graphql');
  const json = JSON.parse(
    await readFile(join(folder, 'node_modules/@octokit/graphql-schema/schema.json'), 'utf8'),
  );
  const schema = buildClientSchema(json, { assumeValid: true });
  return (source: string, variableValues: object, rootValue: object) =>
    graphql({ schema, source, variableValues, rootValue });
}

export function issueRoutes(shared: SharedState) {
  const { comments, permissions, site, now, touch, updatedAt } = shared;
  const issues = new Map<number, Issue>();

  function note({ number, events }: Issue, __typename: string, login: string, label?: { name: string }) {
    events.push({ __typename, id: `E_${shared.nextId()}`, createdAt: now(), actor: actorOf(login), label });
    touch(number);
  }

  function edit(number: number, { title, body, state }: Partial<Issue>, login = 'acme') {
    const issue = issues.get(number)!;
    if (title !== undefined) note(Object.assign(issue, { title }), 'RenamedTitleEvent', login);
    if (body !== undefined) Object.assign(issue, { body, edit: { login, at: now() } });
    if (state && state !== issue.state)
      note(Object.assign(issue, { state }), state === 'open' ? 'ReopenedEvent' : 'ClosedEvent', login);
    touch(number);
  }

  /** What has a time and is no issue is a pull request, which these lists have too. */
  function listed(number: number) {
    const { state = 'open', labels = [], title = '' } = issues.get(number) ?? {};
    return {
      ...{
        number,
        state,
        title,
        labels: labels.map((name) => ({ name })),
        updated_at: updatedAt.get(number)!,
      },
      ...(!issues.has(number) && { pull_request: {} }),
    };
  }

  const routes: Routes = {
    'GET /issues'({ state = 'open', labels, sort = 'created', direction = 'desc' }) {
      const all = [...updatedAt.keys()]
        .map(listed)
        .filter((it) => [it.state, 'all'].includes(state))
        .filter((it) => !labels || it.labels.some(({ name }) => name.toLowerCase() === labels.toLowerCase()))
        .sort(
          (a, b) => (sort === 'updated' && a.updated_at.localeCompare(b.updated_at)) || a.number - b.number,
        );
      return [200, direction === 'desc' ? all.reverse() : all];
    },
    'PATCH /issues/{issue_number}'({ issue_number, state, user }) {
      if (!issues.has(Number(issue_number))) return [410, { message: 'This issue was deleted' }];
      edit(Number(issue_number), { state }, user);
      return [200, listed(Number(issue_number))];
    },
    'GET /collaborators': () => [
      200,
      Object.entries(permissions).map(([login, role]) => ({
        login,
        permissions: { pull: true, push: role !== 'read', admin: role === 'admin' },
      })),
    ],
  };

  function node({ number }: { number: number }) {
    const issue = issues.get(number);
    if (!issue)
      throw Object.assign(new Error(`Could not resolve to an Issue with the number of ${number}.`), {
        type: 'NOT_FOUND',
      });
    const ending = (all: object[], last: number, before: string | null = null) => {
      if (!(last <= 100)) throw new Error('a connection gives 100 nodes at most');
      const end = Number(before ?? all.length);
      const start = Math.max(0, end - last);
      return {
        nodes: all.slice(start, end),
        pageInfo: { hasPreviousPage: start > 0, startCursor: String(start) },
      };
    };
    return {
      ...issue,
      url: `${site}/issues/${number}`,
      state: issue.state.toUpperCase(),
      updatedAt: updatedAt.get(number),
      lastEditedAt: issue.edit?.at,
      author: actorOf(issue.login),
      editor: issue.edit && actorOf(issue.edit.login),
      repository: { id: site },
      labels: { nodes: issue.labels.map((name) => ({ name })) },
      timelineItems: ({ last, itemTypes }) =>
        ending(
          issue.events.filter(({ __typename }) => itemTypes.includes(typeOf(__typename))),
          last,
        ),
      comments: ({ last, before }) =>
        ending(
          comments
            .filter((it) => it.number === number)
            .map(({ id, body, login, created_at }) => ({
              id: `IC_${id}`,
              body,
              author: actorOf(login),
              createdAt: created_at,
            })),
          last,
          before,
        ),
    };
  }

  async function graphql(
    { query, variables }: { query: string; variables: object },
    login: string,
    pullRequest: (input) => object,
  ) {
    const execute = await (loading ??= loadSchema());
    const { data, errors } = await execute(query, variables, {
      viewer: { login },
      repository: { id: site, issue: node, pullRequest },
    });
    const fault = errors?.find(({ originalError }) => !originalError?.type);
    if (fault) throw fault;
    return {
      data,
      errors: errors?.map(({ message, path, originalError: { type } }) => ({ type, path, message })),
    };
  }

  const acts = {
    open(title: string, body: string, login = 'acme') {
      const number = shared.nextNumber();
      issues.set(number, {
        number,
        title,
        body,
        login,
        state: 'open',
        createdAt: now(),
        labels: [],
        events: [],
      });
      touch(number);
      return Promise.resolve(number);
    },
    edit(number, edits, login) {
      edit(number, edits, login);
      return Promise.resolve();
    },
    label(number: number, name: string, login = 'acme') {
      issues.get(number)!.labels.push(name);
      note(issues.get(number)!, 'LabeledEvent', login, { name });
      return Promise.resolve();
    },
    unlabel(number, name) {
      const issue = issues.get(number)!;
      issue.labels = issue.labels.filter((it) => it !== name);
      touch(number);
      return Promise.resolve();
    },
    remove: (number) => Promise.resolve(issues.delete(number) && updatedAt.delete(number)),
    isOpen: (number) => Promise.resolve(issues.get(number)!.state === 'open'),
  } satisfies TestIssues;

  /** Spreads the last changes of all issues over the past, a minute apart. */
  function age() {
    for (const number of issues.keys())
      updatedAt.set(number, new Date(Date.UTC(2020, 0, 1, 0, number)).toISOString().replace(/\.\d+/, ''));
  }
  return { routes, graphql, people: { issues: { ...acts, age } } };
}
