import type { Runtime } from '@steward/service';
import { LRUCache } from 'lru-cache';
import { extra, type Context } from './handlers/context';
import { taskMessage } from './handlers/work';
import { Refusal } from './results';

/**
 * Returns what adds an outside agent's new messages to a tool's answer. Events say who has some, so that other calls
 * cost nothing more. One that is missed only delays a message until the agent asks, or tries to finish.
 */
export function messageCarrier({ bus }: Runtime) {
  const told = new LRUCache<string, { taskId: string; cluster: string; agent: string; holder: string }>({
    max: 1000,
  });
  bus.listen(['task_told'], ({ cluster, data: { taskId = '', agent = '', holder = '' } }) =>
    told.set(taskId, { taskId, cluster, agent, holder }),
  );

  return async (answer: object, { api, caller, agent }: Context): Promise<object> => {
    // A session's runner gives it its messages, as a turn of its conversation.
    if (caller.sessionId || answer instanceof Refusal) return answer;
    const mine = [...told.values()].filter(
      (it) => it.cluster === caller.cluster && it.agent === agent && it.holder === caller.tokenId,
    );
    const messages = [];
    for (const { taskId: id } of mine) {
      told.delete(id);
      const { value } = await extra('Messages', (options) =>
        api.tasks.receiveTaskMessages({ id, agent }, options),
      );
      messages.push(...(value?.messages.map(taskMessage) ?? []));
    }
    if (messages.length === 0) return answer;
    const { task_messages: own = [] } = answer as { task_messages?: object[] };
    return { ...answer, task_messages: [...own, ...messages] };
  };
}
