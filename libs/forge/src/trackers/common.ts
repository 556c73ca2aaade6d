import { createHash } from 'node:crypto';
import type { Forge } from '../forge';
import { REPO } from '../http';
import type { Heading, Tracker } from './tracker';

export const ISSUES = `${REPO}/issues`;

export interface Listed {
  number: number;
  state: string;
  updated_at: string;
  labels: { name: string }[] | null;
  pull_request?: unknown;
}

export function digestOf({ title, body }: { title: string; body: string }): string {
  return createHash('sha256')
    .update(JSON.stringify([title, body]))
    .digest('base64url');
}

export function toHeading({ number, state, updated_at, labels }: Listed): Heading {
  return {
    number,
    updatedAt: new Date(updated_at),
    isOpen: state === 'open',
    labels: (labels ?? []).map(({ name }) => name),
  };
}

export function latestOf(listed: Listed[]): Date | undefined {
  const latest = listed.reduce((most, { updated_at }) => Math.max(most, Date.parse(updated_at)), 0);
  return latest > 0 ? new Date(latest) : undefined;
}

/** The calls in which Gitea follows GitHub. */
export function commonCalls(
  forge: Forge,
): Pick<Tracker, 'everythingOpen' | 'report' | 'setOpen' | 'writersAmong'> {
  return {
    async everythingOpen() {
      const listed = await forge.api.list<Listed & { title: string; html_url: string }>(`GET ${ISSUES}`, {
        state: 'open',
      });
      return listed.map((it) => ({
        ...toHeading(it),
        title: it.title,
        url: it.html_url,
        isPull: Boolean(it.pull_request),
      }));
    },
    report: (number, text) => forge.keepComment(number, 'issue', text),
    setOpen: (number, isOpen) =>
      forge.api.call(`PATCH ${ISSUES}/{number}`, { number, state: isOpen ? 'open' : 'closed' }),
    async writersAmong(logins) {
      const writers: string[] = [];
      for (const login of logins) if (await forge.hasWriteAccess(login)) writers.push(login);
      return writers;
    },
  };
}
