import { Argument, type Command } from '@commander-js/extra-typings';
import type { Run } from '@steward/sdk';
import { define } from '../define';
import { duration, integer, repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { lines } from '../output/layout';
import { sanitize, note } from '../output/text';
import { howToAnswer, renderExplanation, renderRun, renderRuns, stepLine } from './render';

const EXPLAIN_AFTER_MS = 3000;

function withWait<Args extends unknown[]>(command: Command<Args>) {
  return command
    .option('--wait', 'wait for its end and print its report; exit with 1 unless it completed')
    .option('--timeout <duration>', 'give up waiting after this long; the run goes on', duration);
}

export function addAgentRunCommands(agent: Command, cli: Invocation): void {
  withWait(
    define(agent, 'run', 'Run a steward now.', 'steward agent run r-steward-1 --dry-run --wait').argument(
      '<name>',
      "the steward's name",
    ),
  )
    .option('--dry-run', 'for a recovery steward: report, and change nothing. Implies --wait')
    .action(async (name, { dryRun, ...flags }) => {
      const run = await (await cli.project()).runSteward(name, { dryRun });
      await showRun(cli, run, { ...flags, wait: flags.wait ?? dryRun });
    });

  define(agent, 'why', 'Explain why an agent is working or is not, and when a steward runs next.')
    .argument('<name>', "the agent's name")
    .action(async (name) => cli.print(await (await cli.project()).explainAgent(name), renderExplanation));
}

export function addRunCommands(program: Command, cli: Invocation): void {
  const run = define(program, 'run', "See, answer, resume and cancel stewards' runs.");

  define(run, 'list', 'List runs, newest first.', 'steward run list --status failed --limit 10')
    .option('--agent <name>', "only this steward's")
    .option(
      '--status <status>',
      'queued, running, waiting, completed, failed or cancelled (repeatable)',
      repeatedOrListed,
    )
    .option('--limit <n>', 'at most this many', integer)
    .action(async ({ status: statuses, ...filter }) =>
      cli.print(await (await cli.project()).listRuns({ ...filter, statuses }), renderRuns),
    );

  define(run, 'show', "Show a run's report, with a link to the Temporal UI.")
    .argument('<id>', 'the run')
    .action(async (id) => cli.print(await cli.cluster().getRun(id), renderRun));

  withWait(
    define(
      run,
      'resume',
      "Go on with a failed or cancelled run at the step that it stopped at, with the earlier steps' files.",
    ).argument('<id>', 'the run'),
  ).action(async (id, flags) => showRun(cli, await cli.cluster().resumeRun(id), flags));

  withWait(
    define(run, 'answer', 'Answer the question that a run waits on.', 'steward run answer run-4f2a9c1b yes')
      .argument('<id>', 'the run')
      .addArgument(
        new Argument('<answer>', '"no" ends the run, and nothing lands').choices(['yes', 'no'] as const),
      ),
  )
    .option('--note <text>', "kept in the report, as the step's output")
    .option('--step <n>', "answer only this step's question, in case the run has gone on to another", integer)
    .action(async (id, answer, { note, step, ...flags }) =>
      showRun(cli, await cli.cluster().answerRun(id, answer, { note, step }), flags, 'Answered'),
    );

  define(run, 'cancel', 'End a run and its processes.')
    .argument('<id>', 'the run')
    .action(async (id) => cli.print(await cli.cluster().cancelRun(id), (it) => `Cancelled ${it.id}.`));
}

export async function showRun(
  cli: Invocation,
  queued: Run,
  { wait, timeout }: { wait?: boolean; timeout?: number },
  verb = 'Queued',
) {
  const { id, projectId, agent } = queued;
  if (!wait && timeout === undefined) {
    cli.print(queued, () => `${verb} ${id}. See \`steward run show ${id}\`.`);
    return;
  }
  const steward = cli.cluster().forProject(projectId);
  const signal = timeout === undefined ? undefined : AbortSignal.timeout(timeout);
  let last = queued;

  function onProgress(run: Run): void {
    for (const [index, step] of sanitize(run).steps.entries())
      if (['running', 'waiting'].includes(step.status) && step.tries !== last.steps[index]?.tries)
        process.stderr.write(`${lines(stepLine(step, index), howToAnswer(id, step))}\n`);
    last = run;
  }
  // A run that waits is silent, so its steward is asked why. The wait reports an outage itself.
  const asking = setTimeout(() => {
    if (last.status !== 'queued' || !agent) return;
    steward.explainAgent(agent).then(
      ({ reasons }) => note(`${id} is queued. ${reasons[0] ?? ''}`),
      () => undefined,
    );
  }, EXPLAIN_AFTER_MS);

  try {
    await steward.waitForRun(id, { signal, onProgress });
  } catch (error) {
    if (!signal?.aborted) throw error;
    note(`Timed out. ${id} goes on.`);
  } finally {
    clearTimeout(asking);
  }
  if (last.status !== 'completed') cli.answerNo();
  cli.print(last, renderRun);
}
