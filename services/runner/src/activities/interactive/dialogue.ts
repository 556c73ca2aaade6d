import type { Obstacle } from '@steward/agent-client';
import type { Bookmark } from '@steward/api/internal/agent_registry/v1/session';
import { checkBudget, openAgent, type Agent } from '../agent/agent';
import type { Turn } from '../agent/watchdog';
import { endingOf } from '../session/providers';
import { RESUMED } from '../session/prompt';
import type { Ending } from '../../workspace/record';
import { keepSnapshots } from '../../workspace/save';
import type { Context } from '../../host';
import { settleClaims } from './claims';
import type { Desk } from './desk';
import { nextMessages, reply } from './mailbox';
import { followTarget } from './worktree';

/** Why a conversation is over. */
export interface Parting {
  ending: Ending;
  /** The session can go on: once an account is free, or with its program started again. */
  retry?: 'account' | 'crash';
  /** At least one turn went well. */
  answered?: boolean;
}

const FORGOTTEN =
  'You had an earlier conversation in this session, which could not be resumed. `acs_read_messages` shows your channel.';

/** Gives the agent its first message, and then those of its channel. Throws if it is stopped. */
export async function attend(context: Context, desk: Desk, resume: Bookmark | undefined): Promise<Parting> {
  const { setting, record } = desk;
  if (setting.session.kind === 'headless' && resume?.answered)
    return { ending: { outcome: 'completed', note: '' } };
  const agent = await openAgent(context, setting, resume?.conversationId);
  setting.signal.throwIfAborted();
  if (agent.outcome !== 'opened') return partingFor(agent, false);
  const ended = new AbortController();
  const snapshots =
    record &&
    keepSnapshots(
      context,
      record,
      ended.signal,
      (commit) => {
        agent.progress();
        setting.reporter.note({ commit });
      },
      { ...setting.process, secrets: setting.secrets },
    );
  try {
    return await takeTurns(context, desk, agent, resume);
  } finally {
    ended.abort();
    await Promise.all([agent.close(), snapshots]);
  }
}

async function takeTurns(
  context: Context,
  desk: Desk,
  agent: Agent,
  resume: Bookmark | undefined,
): Promise<Parting> {
  const { session, prompt, reporter, signal } = desk.setting;
  const { onStartup, onTaskAssigned } = prompt.behaviors ?? {};
  const bookmark = {
    conversationId: agent.conversationId,
    folder: session.id,
    answered: resume?.answered ?? false,
  };
  let preface = agent.resumed ? [RESUMED] : [onStartup, resume && FORGOTTEN, desk.brief];
  // With nothing to do yet, only a role's own start-up is worth a turn.
  let first = bookmark.answered ? undefined : (session.initialPrompt ?? (onStartup && ''));
  let taskId: string | undefined;

  for (let turns = 0; ; turns++) {
    const mail = first === undefined ? await nextMessages(context, session, signal) : undefined;
    if (!agent.isAlive())
      return partingFor({ outcome: 'failed', message: "The agent's program has exited." }, turns > 0);
    await followTarget(context, desk);
    reporter.note({ bookmark });
    const end = await agent.turn(...preface, first ?? mail?.text);
    // What a person stopped must not be taken up by the next session.
    if (signal.reason === 'stop') await mail?.markRead();
    signal.throwIfAborted();
    const { held, problem } = await settleClaims(context, desk);
    if (end.outcome === 'over-budget') await reply(context, session, end.message, turns);
    if (end.outcome !== 'ended') return partingFor(end, turns > 0);

    preface = [problem, held && held !== taskId ? onTaskAssigned : undefined];
    [first, taskId, bookmark.answered] = [undefined, held, true];
    reporter.note({ bookmark, taskId });
    await reporter.flush();
    await reply(context, session, [end.text, problem].filter(Boolean).join('\n\n'), turns);
    await mail?.markRead();
    if (session.kind === 'headless') return { ending: { outcome: 'completed', note: end.text } };
    const refusal = await checkBudget(context, desk.setting);
    if (!refusal) continue;
    reporter.write('notice', refusal.message);
    return partingFor(refusal, true);
  }
}

function partingFor(end: Exclude<Turn, { outcome: 'ended' }> | Obstacle, answered: boolean): Parting {
  const retry = end.outcome === 'usage-limit' ? 'account' : end.outcome === 'failed' ? 'crash' : undefined;
  return { ending: endingOf(end), retry, answered };
}
