import type { Obstacle } from '@steward/agent-client';
import type { Bookmark } from '@steward/api/internal/agent_registry/v1/session';
import type { Context } from '../../host';
import type { SessionResult, Workspace } from '../../workspace';
import { checkBudget, openAgent, type AgentConversation } from '../agent/agent';
import type { AgentContext } from '../agent/context';
import type { Turn } from '../agent/watchdog';
import { claimsOf } from '../session/lifecycle';
import { describeWorkspace, reminders, RESUMED } from '../session/prompt';
import { resultOfTurn } from '../session/results';
import { settleClaims } from './claims';
import { nextMessages, reply } from './mailbox';
import { followTarget } from './worktree';

/** Why a conversation is over. */
export interface ConversationResult extends SessionResult {
  /** The session can go on: once an account is free, or with its program started again. */
  retry?: 'account' | 'crash';
  /** At least one turn went well. */
  answered?: boolean;
}

const FORGOTTEN =
  'You had an earlier conversation in this session, which could not be resumed. `acs_read_messages` shows your channel.';

/**
 * Gives the agent its first message, and then those of its channel. It has no workspace if a person named its
 * working directory. Throws if it is stopped.
 */
export async function converse(
  context: Context,
  agent: AgentContext,
  resume: Bookmark | undefined,
  workspace?: Workspace,
): Promise<ConversationResult> {
  const { session, prompt, reporter, signal } = agent;
  if (session.kind === 'headless' && resume?.answered) return { outcome: 'completed', note: '' };
  const opened = await openAgent(context, agent, resume?.conversationId);
  signal.throwIfAborted();
  if (opened.outcome !== 'opened') return resultFor(opened, false);
  const onSnapshot = async (commit: string) => {
    opened.progress();
    reporter.note({ commit });
    for (const { taskId, fence, state } of await claimsOf(context, session.id, signal))
      if (state === 'held') await context.peers.work.recordWork({ taskId, fence, commit, compareOnly: true });
  };
  const run = () => takeTurns(opened).finally(() => opened.close());
  return workspace ? workspace.withSnapshots(agent.shell, onSnapshot, run) : run();

  async function takeTurns(conversation: AgentConversation): Promise<ConversationResult> {
    const { onStartup, onTaskAssigned } = prompt.behaviors ?? {};
    const { conversationId, resumed } = conversation;
    const bookmark = {
      conversationId,
      folder: session.id,
      answered: resume?.answered ?? false,
      givenSequence: 0,
    };
    let preface = resumed
      ? [RESUMED]
      : [onStartup, resume && FORGOTTEN, workspace && describeWorkspace(workspace)];
    // With nothing to do yet, only a role's own start-up is worth a turn.
    let first = bookmark.answered ? undefined : (session.initialPrompt ?? (onStartup && ''));
    let taskId: string | undefined;

    for (let turns = 0; ; turns++) {
      const mail = first === undefined ? await nextMessages(context, agent) : undefined;
      if (!conversation.isAlive())
        return resultFor({ outcome: 'failed', message: "The agent's program has exited." }, turns > 0);
      if (workspace) await followTarget(context, agent, workspace);
      bookmark.givenSequence = mail?.sequence ?? bookmark.givenSequence;
      reporter.note({ bookmark });
      const end = await conversation.turn(...preface, first ?? mail?.text);
      // What a person stopped must not be taken up by the next session.
      if (signal.reason === 'stop') await mail?.markRead();
      signal.throwIfAborted();
      const { held, problem } = await settleClaims(context, agent, workspace);
      if (end.outcome === 'over-budget') await reply(context, session, end.message, turns);
      const isRedirected = end.outcome === 'redirected' && conversation.isAlive();
      if (end.outcome !== 'ended' && !isRedirected) return resultFor(end, turns > 0);
      const said = end.outcome === 'ended' ? end.text : '';

      preface = [
        isRedirected ? reminders.redirected : problem,
        held && held !== taskId ? onTaskAssigned : undefined,
      ];
      [first, taskId, bookmark.answered] = [undefined, held, true];
      reporter.note({ bookmark, taskId });
      await reporter.flush();
      await reply(context, session, [said, problem].filter(Boolean).join('\n\n'), turns);
      await mail?.markRead();
      if (session.kind === 'headless' && !isRedirected && agent.inbox?.isEmpty !== false)
        return { outcome: 'completed', note: said };
      const refusal = await checkBudget(context, agent);
      if (!refusal) continue;
      reporter.write('notice', refusal.message);
      return resultFor(refusal, true);
    }
  }
}

function resultFor(
  end: Exclude<Turn, { outcome: 'ended' }> | Obstacle,
  answered: boolean,
): ConversationResult {
  const passes = end.outcome === 'usage-limit' || end.outcome === 'unreachable';
  const retry = passes ? 'account' : ['failed', 'redirected'].includes(end.outcome) ? 'crash' : undefined;
  return { ...resultOfTurn(end), retry, answered };
}
