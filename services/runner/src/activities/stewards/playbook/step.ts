import type { PlaybookStep } from '@steward/api/agent_registry/v1/playbook';
import type { RunStep, RunTrigger } from '@steward/api/agent_registry/v1/run';
import { formatDuration } from '@steward/duration';
import { usefulPart } from '@steward/process';
import { runInBash } from '../bash';
import { instruct } from '../instruct';
import type { Workplace } from '../workplace';
import type { Context } from '../../../host';

export type StepResult = Pick<RunStep, 'output' | 'exitCode' | 'failure'> & { postponed?: true };

const OUTPUT_BYTES = 12 * 1024;

const kept = (output: string) => usefulPart(output, OUTPUT_BYTES).replaceAll('\0', '').trim();

/** An event's data is given this way alone, and never becomes part of a command's text. */
export function eventEnvironment(trigger: RunTrigger | undefined): Record<string, string> {
  const { event, data = {} } = trigger ?? {};
  if (!event) return {};
  const variables = Object.entries(data).map(
    ([name, value]) =>
      [`STEWARD_EVENT_${name.replace(/([a-z\d])([A-Z])/g, '$1_$2').toUpperCase()}`, value] as const,
  );
  return { ...Object.fromEntries(variables), STEWARD_EVENT: event, STEWARD_EVENT_JSON: JSON.stringify(data) };
}

export async function runCommandStep(
  context: Context,
  place: Workplace,
  { command = '', timeoutMs, exitCodes }: PlaybookStep,
  env: Record<string, string>,
): Promise<StepResult> {
  const result = await runInBash(context, place, { command, timeoutMs, env });
  const output = kept(result.output);
  if (result.outcome !== 'exited')
    return {
      output,
      failure: `It timed out after ${formatDuration(timeoutMs)}. Set "timeout" in the front matter.`,
    };
  const { exitCode } = result;
  return {
    output,
    exitCode,
    failure: exitCodes.includes(exitCode) ? undefined : `It exited with status ${exitCode}.`,
  };
}

export async function runInstructionStep(
  context: Context,
  place: Workplace,
  { timeoutMs }: PlaybookStep,
  env: Record<string, string>,
  prompt: string,
): Promise<StepResult> {
  const { outcome, text } = await instruct(context, place, { prompt, timeoutMs, env });
  const output = kept(text);
  if (outcome === 'done' || outcome === 'answered') return { output };
  const failure =
    outcome === 'blocked'
      ? 'The agent could not do it.'
      : output.split('\n', 1).join('') || 'The agent failed.';
  return { output, failure, ...(outcome === 'postponed' && { postponed: true }) };
}
