import { openConversation, projectSettingsOf, type Obstacle } from '@steward/agent-client';
import { present } from '@steward/api';
import { ANY_HOST } from '@steward/process';
import { describeMessages } from '@steward/prompts';
import { retryWhileUnavailable, type Context } from '../../host';
import { agentProgram, type AgentContext } from './context';
import { decide } from './permissions';
import { mayWorkUnasked } from './policy';
import { openStorage } from './storage';
import { createWatchdog, type Turn } from './watchdog';

/** An agent's program, with its transcript kept, its permissions decided and its account's faults reported. */
export interface AgentConversation {
  outcome: 'opened';
  conversationId: string;
  resumed: boolean;
  isAlive(): boolean;
  /**
   * Sends the parts that are not empty as one message, with what its inbox holds. An urgent message ends the turn as
   * `redirected`. A failed turn is tried once more, with `onError`.
   */
  turn(...parts: (string | false | undefined)[]): Promise<Turn>;
  /** Counts something that it did outside the protocol, such as an edit. */
  progress: () => void;
  close(): Promise<void>;
}

const ON_STUCK =
  'You have made no progress for a long time, so your last step was interrupted. Try another way, or say what blocks you and stop.';
const NOT_THE_ACCOUNT: Turn['outcome'][] = ['failed', 'stuck', 'over-budget', 'interrupted', 'redirected'];
const ON_ERROR = 'Carry on from where you were.';
const IN_SANDBOX =
  "You work in a sandbox that shows little but your working directory, and reaches only the project's package registries and the hosts that a person has allowed. If a host that you need is refused, do not look for a way around: report it as a blocker, with the command `steward project set --allow-host <host>` for a person to run.";

/** Why no further turn may start, if a budget is spent. It counts what the session itself has spent so far. */
export async function checkBudget({ peers }: Context, { session, reporter, signal }: AgentContext) {
  await reporter.flush();
  const { projectId, agent } = session;
  const { spent } = await retryWhileUnavailable(signal, () =>
    peers.registry.checkBudget({ projectId, agent }),
  );
  return spent === undefined
    ? undefined
    : ({ outcome: 'over-budget', message: `It was stopped, as ${spent}` } as const);
}

export async function openAgent(
  context: Context,
  agent: AgentContext,
  resume?: string,
): Promise<AgentConversation | Obstacle> {
  const { peers, runtime } = context;
  const { session, token, prompt, reporter, shell, signal, inbox } = agent;
  const { onStuck = ON_STUCK, onError = ON_ERROR } = prompt.behaviors ?? {};
  const watchdog = createWatchdog(session.stuckAfterMs);
  let accountWorks = false;

  async function report<End extends Turn>(end: End): Promise<End> {
    const { outcome } = end;
    if ('message' in end) reporter.write('notice', end.message);
    if (NOT_THE_ACCOUNT.includes(outcome) || (outcome === 'ended' && accountWorks)) return end;
    accountWorks = outcome === 'ended';
    const obstacle = 'message' in end && {
      obstacle: outcome.replaceAll('-', '_'),
      detail: end.message,
      resetsAt: 'resetsAt' in end ? end.resetsAt : undefined,
    };
    await retryWhileUnavailable(signal, () =>
      peers.registry.reportAccount({ sessionId: session.id, ...obstacle }),
    );
    return end;
  }

  for (const warning of prompt.warnings) reporter.write('notice', warning);
  const program = present(agentProgram(session.program));
  // Another agent may have written them, and they would run with this one's token.
  const unlanded = await agent.changedAmong(projectSettingsOf(program.provider));
  if (unlanded.length > 0)
    reporter.write(
      'notice',
      `The repository's settings for the agent are not used, as the target does not have this version of ${unlanded.join(', ')}.`,
    );
  const { sandbox } = shell;
  const { storage, release } = await openStorage(context, session, sandbox !== undefined);
  const isClosed = sandbox && !sandbox.hosts?.includes(ANY_HOST);
  const opened = await openConversation({
    program,
    process: { ...shell, storage },
    ignoresProjectSettings: unlanded.length > 0,
    writableDirs: agent.folders.slice(1),
    systemPrompt: isClosed ? `${prompt.systemPrompt}\n\n${IN_SANDBOX}` : prompt.systemPrompt,
    mcp: {
      url: `http://${runtime.config.get('STEWARD_GATEWAY_ADDRESS')}/mcp?project=${session.projectId}`,
      token,
    },
    resume,
    mayWorkUnasked: mayWorkUnasked(session.permissions, sandbox !== undefined),
    secrets: [...shell.secrets],
    signal,
    onEntry({ kind, text }) {
      if (kind === 'tool') watchdog.progress();
      reporter.write(kind, text);
    },
    onUsage: (usage) => reporter.spend(usage),
    decide: (request, unneeded) => watchdog.pauseDuring(decide(context, agent, request, unneeded)),
  });
  if (opened.outcome !== 'opened') return report(opened).finally(release);

  const { conversation } = opened;
  const transcribed = {
    get alive() {
      return conversation.alive;
    },
    interrupt: () => conversation.interrupt(),
    // Every message to a model passes here, a nudge and a second try too.
    async send(text: string): Promise<Turn> {
      const refusal = await watchdog.pauseDuring(checkBudget(context, agent));
      if (refusal) return refusal;
      const told = describeMessages((await inbox?.take()) ?? []);
      const whole = [text, told && `## Messages about your task\n\n${told}`].filter(Boolean).join('\n\n');
      reporter.write('prompt', whole);
      let interruption: Promise<void> | undefined;
      const interrupt = () => void (interruption ??= conversation.interrupt());
      inbox?.events.on('urgent', interrupt);
      const end = await conversation.send(whole).finally(() => inbox?.events.off('urgent', interrupt));
      return interruption && end.outcome === 'interrupted' ? { outcome: 'redirected' } : end;
    },
  };
  const attempt = async (text: string) => report(await watchdog.turn(transcribed, text, onStuck));

  return {
    outcome: 'opened',
    conversationId: conversation.id,
    resumed: conversation.resumed,
    isAlive: () => conversation.alive,
    progress: watchdog.progress,
    close: () => conversation.close().finally(release),
    async turn(...parts) {
      let end = await attempt(parts.filter(Boolean).join('\n\n'));
      if (end.outcome === 'failed' && conversation.alive)
        end = await attempt(`Your last turn failed: ${end.message}\n\n${onError}`);
      reporter.write('turn_end', '');
      return end;
    },
  };
}
