import type { Command } from '@commander-js/extra-typings';
import type { Guidance, Steward, Task } from '@steward/sdk';
import { define } from '../define';
import { integer } from '../input/values';
import { leave, within } from '../locks/deadline';
import type { Invocation } from '../invocation';
import { paragraphs, section } from '../output/layout';
import { note } from '../output/text';
import { timestamp } from '../output/time';
import { receiveAll } from './messages';
import { renderTask, taskLine } from './render';

const GUIDANCE_MS = 5000;

/** Adds a task's id and the flags that name its claim. */
export function withClaim(command: Command) {
  return command
    .argument('<id>', 'the task')
    .option('--agent <name>', 'the agent that holds the claim (not needed inside a session)')
    .option('--fence <n>', "the claim's fence, which `task claim` printed", integer);
}

export function addClaimCommands(task: Command, cli: Invocation): void {
  define(
    task,
    'claim',
    'Take a task, to work on it yourself. Prints it with the fence of the claim, the command of its gate and the guidance for it. Exits with 1 if it is taken or nothing is ready.',
    'steward task claim --agent my-agent --json',
  )
    .argument('[id]', 'default: the next ready task')
    .requiredOption('--agent <name>', 'who takes it; a new name becomes an outside agent')
    .action(async (id, { agent }) => {
      const steward =
        id === undefined || cli.namedProject
          ? await cli.project()
          : cli.cluster().forProject((await cli.cluster().getTask(id)).projectId);
      const claimed = await steward.claimTask({ id, agent });
      const messages = await receiveAll(steward, claimed);
      const [guidance, gateCommand] = await Promise.all([guidanceFor(steward, claimed), gateOf(steward)]);
      cli.print({ ...claimed, messages, gateCommand, guidance }, (it) =>
        paragraphs(renderTask(it), section('Gate', it.gateCommand), section('Guidance', it.guidance?.text)),
      );
      if (!guidance) leave();
    });

  withClaim(define(task, 'renew', "Extend a claim by the project's lease.")).action(async (id, claim) => {
    const renewed = await cli.cluster().renewClaim(id, claim);
    cli.print(
      renewed,
      (it) => `${it.id} is claimed until ${timestamp(it.leaseExpiresAt) ?? 'its session ends'}.`,
    );
  });

  withClaim(
    define(
      task,
      'complete',
      'Send the work to the merge queue. With no work, the task closes as done if its agent made it or --no-changes is given. Inside a session this takes effect when the session ends.',
      'steward task complete t-4f2a --agent my-agent --branch add-oauth',
    ),
  )
    .option('--branch <branch>', 'a branch of the origin that holds the work')
    .option('--summary <text>', 'what was done')
    .option('--no-changes', 'the task is done, and there is nothing to land')
    .action(async (id, { changes, ...flags }) => {
      cli.print(await cli.cluster().completeTask(id, { ...flags, noChanges: !changes }), renderRelease);
    });

  withClaim(
    define(
      task,
      'handoff',
      'Return a task to the pool, with its work and a note.',
      'steward task handoff t-4f2a --agent my-agent --message "The callback is still missing"',
    ),
  )
    .requiredOption('--message <text>', 'what the next worker should know')
    .option('--branch <branch>', 'a branch of the origin that holds the work')
    .action(async (id, flags) => {
      cli.print(await cli.cluster().handOffTask(id, flags), renderRelease);
    });
}

/** The claim is made, so it is printed whatever becomes of the memory service. */
async function guidanceFor(steward: Steward, { id }: Task): Promise<Guidance | undefined> {
  try {
    return await within(GUIDANCE_MS, steward.getGuidance(id));
  } catch (error) {
    note(`note: there is no guidance: ${error instanceof Error ? error.message : String(error)}`);
    return undefined;
  }
}

async function gateOf(steward: Steward): Promise<string | undefined> {
  const project = await within(GUIDANCE_MS, steward.getProject()).catch(() => undefined);
  return project?.forgeGate ? undefined : project?.test;
}

function renderRelease(task: Task): string {
  return taskLine(task) + (task.status === 'in_progress' ? '\nThis takes effect when the session ends.' : '');
}
