import { instructions } from '@steward/mcp-tools';
import { gateCommand } from '@steward/service';
import type { Handlers } from './context';
import { workSummary } from './work';

const READY_TASKS = 5;

export const startHandlers: Handlers = {
  async get_started(_, { api, projects: known, caller, project: named, agent }) {
    if (!named) {
      const projects = await known.list(caller.cluster);
      if (projects.length !== 1) {
        const notice = projects.length
          ? 'Pass one of these as `project` on every call.'
          : 'There is no project yet. Ask a person to run `steward init` in the repository.';
        return { instructions, role: caller.role, projects: projects.map(({ name }) => name), notice };
      }
    }
    const found = await known.find(caller.cluster, named);
    const { id: project, name, target } = found;
    const [ready, held] = await Promise.all([
      api.tasks.listTasks({ project, ready: true, pageSize: READY_TASKS }),
      agent ? api.tasks.listTasks({ project, assignee: agent, statuses: ['in_progress'] }) : undefined,
    ]);
    return {
      instructions,
      role: caller.role,
      agent_id: agent,
      project: name,
      target_branch: target,
      gate_command: gateCommand(found),
      your_tasks: held?.tasks.map(workSummary),
      ready_tasks: ready.tasks.map(workSummary),
    };
  },
};
