import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { api } from '../api/api';
import { Action } from '../parts/action';

/** Whether it works in one long session that people talk to. */
export const isInteractive = ({ role, workerMode, provider }: Agent): boolean =>
  provider !== undefined && provider !== 'command' && (role === 'director' || workerMode === 'persistent');

export function stateOfAgent(agent: Agent, isBusy: boolean): string {
  if (isBusy) return isInteractive(agent) ? 'running' : 'working';
  if (agent.maxConcurrentTasks === 0) return 'disabled';
  return agent.stopped ? 'stopped' : agent.hold ? 'blocked' : 'idle';
}

export const kindOf = ({ role, workerMode, stewardFocus, outside }: Agent): string =>
  outside ? 'outside agent' : `${workerMode ?? stewardFocus ?? ''} ${role}`.trim();

export function StartOrStop({ agent, isRunning }: { agent: Agent; isRunning: boolean }) {
  const named = { project: agent.projectId, agent: agent.name };
  if (agent.outside) return null;
  const isDisabled = agent.maxConcurrentTasks === 0;
  if (isInteractive(agent) ? isRunning : !agent.stopped && (isRunning || !isDisabled))
    return (
      <Action about={agent.name} run={() => api.sessions.stopAgent(named)}>
        Stop
      </Action>
    );
  async function start() {
    if (isDisabled)
      throw new Error(`${agent.name} cannot start, as its “Most at once” is 0. Edit it to raise that.`);
    if (isInteractive(agent)) return api.sessions.startSession(named);
    const { agent: started } = await api.agents.updateAgent({ ...named, settings: { stopped: false } });
    if (started?.hold) throw new Error(`${agent.name} is not stopped, but ${started.hold}`);
  }
  return (
    <Action about={agent.name} run={start}>
      Start
    </Action>
  );
}
