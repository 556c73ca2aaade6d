import { LRUCache } from 'lru-cache';
import type { Bus } from './bus';
import type { EventType } from './event';
import type { Hint } from './hints';

// How long an answer can be out of date when an event is missed.
export const TTL_MS = 2000;

/**
 * Remembers another service's answers until one of these events fires, or a caller asks for a `fresh` one.
 * Failures are not remembered.
 */
export function cachedUntil<Value>(bus: Bus, events: EventType[], ttl = TTL_MS) {
  const answers = new LRUCache<string, Promise<Value>>({ max: 10_000, ttl });
  bus.listen(events, () => answers.clear());

  return (key: string, load: () => Promise<Value>, fresh?: 'fresh'): Promise<Value> => {
    let answer = fresh ? undefined : answers.get(key);
    if (!answer) {
      answer = load();
      answers.set(key, answer);
      answer.catch(() => answers.delete(key));
    }
    return answer;
  };
}

// How long an answer can be out of date when a hint is missed.
const PROJECT_TTL_MS = 1000;
const ANSWERS_PER_PROJECT = 100;

/** Remembers answers about a project until one of these hints names it. Failures are not remembered. */
export function cachedByProject<Value>(bus: Bus, hints: Hint[]) {
  const projects = new LRUCache<string, Map<string, Promise<Value>>>({
    max: 1000,
    ttl: PROJECT_TTL_MS,
    ttlAutopurge: true,
  });
  bus.onHint(hints, (projectId) => projects.delete(projectId));

  return (projectId: string, key: string, load: () => Promise<Value>): Promise<Value> => {
    let answers = projects.get(projectId);
    if (!answers) projects.set(projectId, (answers = new Map<string, Promise<Value>>()));
    let answer = answers.get(key);
    if (!answer) {
      answer = load();
      if (answers.size < ANSWERS_PER_PROJECT) answers.set(key, answer);
      answer.catch(() => answers.delete(key));
    }
    return answer;
  };
}
