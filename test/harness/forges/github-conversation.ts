import type { Comment, Routes, SharedState } from './github-state';

/** Comments, commit statuses and who may write. */
export function conversationRoutes(shared: SharedState) {
  const { comments, statuses, permissions, site, now } = shared;
  const described = ({ number, login, ...rest }: Comment) => ({
    ...rest,
    user: { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' },
    issue_url: `${site}/issues/${number}`,
    html_url: `${site}/issues/${number}#issuecomment-${rest.id}`,
  });
  const on = (number: unknown) => comments.filter((it) => it.number === Number(number));
  const withId = (id: unknown) => comments.find((it) => it.id === Number(id));
  const newestOf = (commit: string) => [
    ...new Map(statuses.flatMap(({ sha, ...it }) => (sha === commit ? [[it.context, it]] : []))).values(),
  ];

  function add(number: number, body: string, login = 'acme') {
    const comment = { id: shared.nextId(), number, login, body, created_at: now(), updated_at: now() };
    comments.push(comment);
    shared.touch(number);
    return comment;
  }

  const routes: Routes = {
    'GET /collaborators/{username}/permission': ({ username }) => [
      200,
      // An App is no collaborator, whatever it may do.
      { permission: username.endsWith('[bot]') ? 'none' : (permissions[username] ?? 'read') },
    ],
    'GET /issues/{issue_number}/comments': ({ issue_number, since = '' }) => [
      200,
      on(issue_number)
        .filter(({ updated_at }) => !(Date.parse(updated_at) < Date.parse(since)))
        .map(described),
    ],
    'POST /issues/{issue_number}/comments': ({ issue_number, body, user }) => [
      201,
      described(add(Number(issue_number), body, user)),
    ],
    'PATCH /issues/comments/{comment_id}'({ comment_id, body }) {
      const comment = withId(comment_id);
      if (!comment) return [404];
      shared.touch(comment.number);
      return [200, described(Object.assign(comment, { body, updated_at: now() }))];
    },
    'DELETE /issues/comments/{comment_id}'({ comment_id }) {
      const comment = withId(comment_id);
      if (comment) comments.splice(comments.indexOf(comment), 1);
      return [comment ? 204 : 404];
    },
    'GET /commits/{ref}/status': ({ ref }) => [200, { state: 'pending', statuses: newestOf(ref) }],
    'POST /statuses/{sha}'({ sha, context, state, description = '' }) {
      if (/^0+$/.test(sha)) return [422, { message: `No commit found for SHA: ${sha}` }];
      if (description.length > 140) throw new Error('a description has 140 characters at most');
      statuses.push({ sha, context, state, description });
      return [201, { context, state, description }];
    },
  };

  const people = {
    comment: (number: number, body: string, login?: string) => Promise.resolve(add(number, body, login)),
    comments: (number: number) => Promise.resolve(on(number).map((it) => ({ ...it }))),
    statuses: (commit: string) => Promise.resolve(newestOf(commit)),
  };
  return { routes, people };
}
