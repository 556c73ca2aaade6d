import { isMarked } from '../conversation';
import type { Forge } from '../forge';
import { giteaTimeline } from '../timeline';
import { commonCalls, digestOf, ISSUES, latestOf, toHeading, type Listed } from './common';
import type { Act, Issue, Tracker } from './tracker';

interface Written {
  body: string;
  user: { id: number; login: string } | null;
  /** Set if it was migrated from another forge. `user` is then whoever migrated it. */
  original_author?: string;
  created_at: string;
  updated_at: string;
}

type Raw = Listed & Written & { title: string; html_url: string };
type Entry = Written & { id: number; type: string; label: { name: string } | null };

export function giteaTracker(forge: Forge): Tracker {
  const { api } = forge;
  const list = (filter: object) => api.list<Raw>(`GET ${ISSUES}`, { type: 'issues', ...filter });

  async function read(number: number): Promise<Issue | undefined> {
    const raw = await api.find<Raw>(`GET ${ISSUES}/{number}`, { number });
    // A repository that the token may no longer see answers the same, and then this throws.
    if (!raw) await api.call(`GET ${ISSUES}`, { type: 'issues', limit: 1 });
    if (!raw || raw.pull_request) return undefined;
    const timeline = await giteaTimeline<Entry>(api, number);
    // Only these say who wrote a migrated comment.
    const comments = await api.call<Entry[]>(`GET ${ISSUES}/{number}/comments`, { number });

    const rename = timeline.findLast(({ type }) => type === 'change_title');
    return {
      ...toHeading(raw),
      url: raw.html_url,
      title: raw.title,
      body: raw.body,
      created: actOf(raw),
      renamed: rename && actOf(rename),
      knowsEdits: false,
      events: timeline
        .filter(({ type, body, label }) => type === 'reopen' || (type === 'label' && body === '1' && label))
        .map((it) => ({ id: String(it.id), label: it.label?.name, act: actOf(it) })),
      comments: comments
        .filter(({ body }) => !isMarked(body))
        .map((it) => ({ id: String(it.id), body: it.body, act: actOf(it, it.updated_at) })),
    };
  }

  return {
    ...commonCalls(forge),
    isMetered: false,

    async changed(since) {
      const listed = await list(since ? { state: 'all', since: since.toISOString() } : { state: 'open' });
      return {
        headings: listed.map((raw) => ({ ...toHeading(raw), digest: digestOf(raw) })),
        latest: latestOf(listed),
      };
    },

    // Gitea ignores a label that the repository lacks.
    labelled: async (labels) => (await list({ state: 'open', labels })).map(toHeading),

    async read(numbers) {
      const issues: Issue[] = [];
      for (const number of numbers) issues.push(...[await read(number)].flatMap((it) => it ?? []));
      return issues;
    },
  };
}

function actOf({ user, original_author, created_at }: Written, at = created_at): Act {
  return { login: user && user.id > 0 && !original_author ? user.login : '', at: new Date(at) };
}
