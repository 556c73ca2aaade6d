import type { issueRoutes } from './github-issues';
import type { pullRecords } from './github-pulls';
import type { Routes, SharedState } from './github-state';

/** What people usually do in a browser, and `steward forge try` does through the API. */
export function authoringRoutes(
  shared: SharedState,
  records: ReturnType<typeof pullRecords>,
  { issues }: ReturnType<typeof issueRoutes>['people'],
) {
  const labels = new Set<string>();
  const routes: Routes = {
    'POST /labels': ({ name }) => (labels.add(name), [201, { name, id: shared.nextId() }]),
    'DELETE /labels/{name}': ({ name }) => [labels.delete(name) ? 204 : 404],
    async 'POST /issues'({ title, body, labels: names = [], user }) {
      const number = await issues.open(title, body, user);
      for (const name of names) await issues.label(number, name, user);
      return [201, { number }];
    },
    async 'POST /issues/{issue_number}/labels'({ issue_number, labels: names, user }) {
      for (const name of names) await records.people.label(await records.current(issue_number), name, user);
      return [200, names.map((name) => ({ name }))];
    },
    async 'POST /pulls/{pull_number}/reviews'({ pull_number, body, comments, user: login }) {
      const id = shared.nextId();
      await records.edit(await records.current(pull_number), ({ reviews, head: commit_id }) =>
        reviews.push({ id, login, state: 'COMMENTED', body, commit_id, comments }),
      );
      return [200, { id }];
    },
  };
  return { routes, people: { labels } };
}

/** As much of GitHub's Markdown as decides what is a mention. */
export function render(text: string): string {
  const prose = text
    .replace(/^(`{3,})[^`\n]*\n(?:.*?\n)??\1`*$/gms, '')
    .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/gs, '');
  return prose.replace(/(?<!\w)@([a-z\d-]+)/gi, '<a class="user-mention">@$1</a>');
}
