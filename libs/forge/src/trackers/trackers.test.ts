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
