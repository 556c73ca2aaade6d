import { expect, test } from '@jest/globals';
import { ForgeError } from '../errors';
import type { Forge } from '../forge';
import { trackerOf } from '.';

const writers = ['ann', 'bob', 'cy'];
const listOf = (...logins: string[]) => logins.map((login) => ({ login, permissions: { push: true } }));

test.each([
  ['is whole', () => Promise.resolve(listOf(...writers)), 0],
  ['lacks somebody who put a label on', () => Promise.resolve(listOf('cy')), 4],
  ['is refused', () => Promise.reject(new ForgeError('no', 403)), 4],
])("GitHub's writers are found if its list of collaborators %s", async (_, list, questions) => {
  const asked = new Set<string>();
  const hasWriteAccess = (login: string) => {
    asked.add(login);
    return Promise.resolve(writers.includes(login));
  };
  const tracker = trackerOf({ kind: 'github', api: { list }, hasWriteAccess } as unknown as Forge);

  expect(await tracker.writersAmong([...writers, 'eve'], ['ann'])).toEqual(writers);
  expect(asked.size).toBe(questions);
});

test("Gitea's timeline is read past a short page", async () => {
  const written = { body: '1', user: { id: 1, login: 'ann' }, created_at: '2020-01-01T00:00:00Z' };
  const pages = [[1], [2, 3]].map((ids) =>
    ids.map((id) => ({ ...written, id, type: 'label', label: { name: 'go' } })),
  );
  const api = {
    find: () => Promise.resolve({ ...written, number: 7 }),
    call: (route: string, { page = 1 }) =>
      Promise.resolve(route.endsWith('/timeline') ? (pages[page - 1] ?? null) : []),
  };

  const [issue] = await trackerOf({ kind: 'gitea', api } as unknown as Forge).read([7]);

  expect(issue?.events.map(({ id }) => id)).toEqual(['1', '2', '3']);
});

test("an issue that Gitea does not find is gone only if the repository's issues can be listed", async () => {
  const read = (call: () => Promise<unknown>) =>
    trackerOf({ kind: 'gitea', api: { find: () => Promise.resolve(), call } } as unknown as Forge).read([7]);

  expect(await read(() => Promise.resolve([]))).toEqual([]);
  await expect(read(() => Promise.reject(new ForgeError('not found', 404)))).rejects.toThrow('not found');
});

test.each([100, 101, 250])('all %i comments of an issue on GitHub are read, oldest first', async (count) => {
  const ids = Array.from({ length: count }, (_, n) => String(n));
  const comments = (end: number) => {
    const start = Math.max(0, end - 100);
    const nodes = ids.slice(start, end).map((id) => ({ id, body: id, author: null }));
    return { nodes, pageInfo: { hasPreviousPage: start > 0, startCursor: String(start) } };
  };
  const none = { nodes: [] };
  const issue = {
    number: 7,
    author: null,
    repository: { id: 'r' },
    labels: none,
    renames: none,
    events: none,
  };
  const graphql = (_: string, { before = String(count) }) => {
    const found = { ...issue, comments: comments(Number(before)) };
    return Promise.resolve({ repository: { id: 'r', i7: found, issue: found } });
  };

  const [read] = await trackerOf({ kind: 'github', api: { graphql } } as unknown as Forge).read([7]);

  expect(read?.comments.map(({ id }) => id)).toEqual(ids);
});
