import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import type { Evidence } from '@steward/api/internal/task/v1/gate';
import { runCommand } from '@steward/process';
import { failureReader, filesIn, isSameTest, listOf, presentIn, retestCommand } from '@steward/test-evidence';
import type { Context } from '../../host';
import { succeeded, withGateWorkspace } from '../../workspace';
import { gatherEvidence, readOptions, type GateJob } from './evidence';

/** The shell's statuses for a command that it could not run. */
const NOT_RUN = [126, 127];

/** Runs only the tests that another gate failed. Returns undefined unless one of them fails again. */
export async function probe(
  context: Context,
  job: GateJob,
  gateId: string,
): Promise<{ failure: string; output: string; evidence?: Evidence } | undefined> {
  const { settings, signal, onOutput } = job;
  const say = (sentence: string) => onOutput?.(`${sentence}\n`);
  say(`This is a probe. It runs only the tests that ${gateId} failed, and decides nothing.`);
  const asked = context.peers.gates.getGateDetails({ gateId });
  // It is awaited once the workspace is ready.
  asked.catch(() => undefined);
  let evidence: Evidence | undefined;

  const { gate } = await withGateWorkspace(context, job, async (shell, checkout) => {
    const unreproduced = (why: string) => {
      say(why);
      return { output: '', durationMs: 0 };
    };
    const { tests: listed, durationMs } = await asked;
    const before = filesIn(checkout.path);
    const tests = presentIn(before, listed);
    if (tests.length === 0) return unreproduced('This tree has none of those tests.');
    const command = settings.retest ?? retestCommand(settings.test, tests, before);
    if (command === undefined) return unreproduced('No command was found that runs them alone in this tree.');

    const list = join(await mkdtemp(join(present(shell.env.TMPDIR), 'steward-')), 'failed-tests');
    await writeFile(list, listOf(tests));
    const reader = failureReader();
    const result = await runCommand({
      ...shell,
      command,
      env: { ...shell.env, STEWARD_FAILED_TESTS: list },
      timeoutMs: Math.min(durationMs, settings.testTimeoutMs),
      onOutput(text) {
        onOutput?.(text);
        reader.write(text);
      },
    });
    signal.throwIfAborted();
    // A detected command may be several, so only its output tells how it went.
    if (settings.retest && succeeded(result)) return unreproduced('The failure was not reproduced.');

    const files = filesIn(checkout.path);
    const failure = reader.finish({ files, ...readOptions(job, checkout) });
    const again = failure.tests.filter((test) => tests.some((it) => isSameTest(it, test)));
    const hasExited = result.outcome === 'exited';
    // The project's own command need not print anything that can be read.
    const isOwnWord = settings.retest && !failure.isRead && hasExited && !NOT_RUN.includes(result.exitCode);
    if (again.length === 0 && !isOwnWord)
      return unreproduced(
        hasExited ? 'The failure was not reproduced.' : '\nIt was stopped, as the whole gate took no longer.',
      );
    evidence = await gatherEvidence(context, job, checkout, () => ({
      failure: { ...failure, tests: again },
      files,
    }));
    return { ...result, failure: `it reproduced a failure of ${gateId}` };
  });
  if (!gate) say('The setup failed, so the tests were not run.');
  return gate?.failure === undefined ? undefined : { failure: gate.failure, output: gate.output, evidence };
}
