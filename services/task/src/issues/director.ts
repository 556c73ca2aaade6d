import { NotFoundError, present, RefusedError } from '@steward/api';
import type { Peers } from '@steward/service';
import type { IssueRecord } from './record';

const RESTART_MS = 15 * 60_000;

export interface Director {
  name: string;
  isRunning: boolean;
}

/** The one that is running, or else the first that could. */
export async function findDirector(peers: Peers, project: string): Promise<Director | undefined> {
  const { agents } = await peers.agents.listAgents({ project, role: 'director' });
  const able = agents.filter(({ provider, maxConcurrentTasks }) => provider && maxConcurrentTasks > 0);
  for (const { name } of able) {
    const { sessions } = await peers.sessions.listSessions({ project, agent: name, running: true });
    if (sessions.some(({ kind }) => kind === 'interactive')) return { name, isRunning: true };
  }
  const first = able.find(({ stopped }) => !stopped) ?? able[0];
  // One that a person has stopped gets its mail, and is not started.
  return first && { name: first.name, isRunning: first.stopped };
}

/** Sends the director what is posted for it, and notes when it has answered. */
export async function correspond(
  peers: Peers,
  before: IssueRecord,
  director?: Director,
): Promise<IssueRecord> {
  const { projectId: project, mail = [], planId } = before;
  if (!director) return { ...before, problem: `${planId ?? ''} needs a director, and the project has none` };
  const record: IssueRecord = { ...before, mail: undefined, problem: undefined };
  for (const { id: requestId, sender, kind, content } of mail) {
    const letter = { project, channel: `@${director.name}`, sender, kind, content, requestId };
    const { sequence } = present((await peers.messages.sendMessage(letter)).message);
    record.awaited = { director: director.name, sequence };
  }
  const { director: name, sequence } = present(record.awaited);
  const read = await peers.messages.getChannel({ project, channel: `@${name}` }).then(
    ({ channel }) => present(channel).readSequence,
    (error: unknown) => {
      if (error instanceof NotFoundError) return Infinity;
      throw error;
    },
  );
  if (read >= sequence) return { ...record, awaited: undefined };
  if (name !== director.name)
    return { ...record, problem: `its goal was sent to ${name}, which is not running` };
  // A director that keeps failing is not started again and again, and none is started for a withdrawn goal.
  if (director.isRunning || record.stopped || (record.startedAt?.getTime() ?? 0) > Date.now() - RESTART_MS)
    return record;
  try {
    await peers.sessions.startSession({ project, agent: name });
    director.isRunning = true;
    return { ...record, startedAt: new Date() };
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    return { ...record, problem: `${name} cannot be started: ${error.message}` };
  }
}
