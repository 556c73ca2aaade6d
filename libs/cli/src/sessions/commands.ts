import type { Command } from '@commander-js/extra-typings';
import { NotFoundError } from '@steward/sdk';
import { define } from '../define';
import { integer } from '../input/values';
import type { Invocation } from '../invocation';
import { checkOut } from '../tasks/checkout';
import { renderRequests, renderSessions } from './render';
import { showTranscript, withLogFlags } from './transcript';

export function addSessionCommands(program: Command, cli: Invocation): void {
  const session = define(program, 'session', "Look at agents' sessions, past and present.");

  define(session, 'list', 'List sessions, newest first.', 'steward session list --task t-4f2a')
    .option('--agent <name>', "only this agent's")
    .option('--task <id>', 'only those for this task')
    .option('--running', 'only those that have not ended')
    .option('--limit <n>', 'at most this many', integer)
    .action(async ({ task, ...filter }) => {
      cli.print(await (await cli.project()).listSessions({ ...filter, taskId: task }), renderSessions);
    });

  withLogFlags(
    define(session, 'logs', "Print a session's transcript.").argument('<id>', 'the session'),
  ).action((id, flags) => showTranscript(cli, id, flags));

  define(
    session,
    'checkout',
    "Fetch the last snapshot of an interactive session's or a run's worktree into the current clone.",
  )
    .argument('<id>', 'the session')
    .option('--commit <commit>', 'another snapshot, which the inbox has named')
    .action(async (id, flags) => {
      const { projectId, agent, taskId, ...found } = await cli.cluster().getSession(id);
      const commit = flags.commit ?? found.commit;
      if (!commit)
        throw new NotFoundError(
          `${id} has no snapshot.${taskId ? ` Its work is its task's: \`steward task checkout ${taskId}\`.` : ''}`,
        );
      const branch = await checkOut(cli.cluster(), { projectId, commit, branch: `agent/${agent}/${id}` });
      cli.print({ sessionId: id, branch, commit }, () => `Switched to ${branch}, with the work of ${id}.`);
    });

  const permission = define(program, 'permission', "Answer agents' requests for permission.");

  define(permission, 'list', 'List the requests that wait for a person.').action(async () => {
    cli.print(await (await cli.project()).listPermissionRequests(), renderRequests);
  });

  for (const [name, allow] of [
    ['allow', true],
    ['deny', false],
  ] as const) {
    define(permission, name, `${allow ? 'Allow' : 'Deny'} one request.`)
      .argument('<id>', 'the request')
      .action(async (id) => {
        cli.print(
          await cli.cluster().answerPermissionRequest(id, { allow }),
          (it) => `${it.id} of ${it.agent} is ${it.status}.`,
        );
      });
  }
}
