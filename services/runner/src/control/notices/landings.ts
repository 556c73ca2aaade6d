import { setTimeout as sleep } from 'node:timers/promises';
import { present } from '@steward/api';
import type { Event } from '@steward/service';
import { LRUCache } from 'lru-cache';
import { entryFor, post, taskOf, type Notifier } from '../../host';
import { ejectedLine, landedLine, listOf } from '../../activities/wording';

/** Well within the time that JetStream waits for an event to be handled. */
const GATHER_MS = 1000;
/** Only these are looked up, so a report costs the same however much has landed. */
const NAMED = 20;

/** Returns what adds a landing or an ejection to its target's next report, and resolves once that is sent. */
export function landingReporter(notifier: Notifier): (event: Event) => Promise<void> {
  const gathering = new Map<string, { events: Event[]; sent: Promise<void> }>();
  // An event comes again when another feature fails on it.
  const taken = new LRUCache<string, Promise<void>>({ max: 10_000 });

  function gather(key: string) {
    const events: Event[] = [];
    const sent = sleep(GATHER_MS).then(() => {
      gathering.delete(key);
      return sendReport(notifier, events);
    });
    sent.catch(() => events.forEach(({ id }) => taken.delete(id)));
    gathering.set(key, { events, sent });
    return { events, sent };
  }

  return (event) => {
    const earlier = taken.get(event.id);
    if (earlier) return earlier;
    const key = `${event.projectId}/${event.data.target ?? ''}`;
    const { events, sent } = gathering.get(key) ?? gather(key);
    events.push(event);
    taken.set(event.id, sent);
    return sent;
  };
}

async function sendReport(notifier: Notifier, events: Event[]): Promise<void> {
  events.sort((a, b) => Number(a.time) - Number(b.time));
  const { projectId, data } = present(events[0]);
  const { agents } = await notifier.peers.agents.listAgents({ project: projectId, role: 'steward' });
  const mergers = agents.filter(({ stewardFocus }) => stewardFocus === 'merge');
  const steward = mergers.find(({ maxConcurrentTasks }) => maxConcurrentTasks > 0) ?? mergers[0];
  if (!steward) return;

  async function list(verb: 'Landed' | 'Ejected', all: Event[], line: (event: Event) => Promise<string>) {
    const lines = await Promise.all(all.slice(0, NAMED).map(line));
    return all.length > 0 ? listOf(verb, data.target ?? '', all.length, lines) : '';
  }

  // A fix and its root land as one commit, which goes by the root's name.
  const merged = events.filter(({ type }) => type === 'task_merged');
  const fixes = await fixesAmong(notifier, merged);
  const parts = await Promise.all([
    list(
      'Landed',
      merged.filter(({ data: { taskId = '' } }) => !fixes.has(taskId)),
      async ({ data: { taskId, commit = '' } }) => landedLine(await taskOf(notifier, taskId), commit),
    ),
    list(
      'Ejected',
      events.filter(({ type }) => type === 'merge_failed'),
      async (event) => {
        const { taskId, status = '' } = event.data;
        return ejectedLine(
          await taskOf(notifier, taskId),
          (await entryFor(notifier, event, status))?.detail ?? status,
        );
      },
    ),
  ]);
  const key = events
    .map(({ id }) => id)
    .sort()
    .join();
  const to = { channel: `@${steward.name}`, kind: 'report', sender: steward.name };
  await post(notifier, to, { projectId, key, content: parts.filter(Boolean).join('\n\n') });
}

/** The fix tasks among these. Only a task that shares its commit with another has to be looked up. */
async function fixesAmong(notifier: Notifier, merged: Event[]): Promise<Set<string>> {
  const counts = new Map<string | undefined, number>();
  for (const { data } of merged) counts.set(data.commit, (counts.get(data.commit) ?? 0) + 1);
  const sharing = merged.filter(({ data }) => counts.get(data.commit) !== 1);
  const tasks = await Promise.all(sharing.map(({ data }) => taskOf(notifier, data.taskId)));
  return new Set(tasks.flatMap(({ id, fixes }) => (fixes ? id : [])));
}
