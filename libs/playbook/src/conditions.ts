import { conditionProblem, evaluate, type Bindings, type CelInput } from '@steward/condition';

interface Finished {
  status: string;
  output: string;
  exitCode?: number;
}

function bind(steps: Finished[]): Bindings {
  const fieldsOf = ({ status, output, exitCode }: Finished) =>
    new Map<string, CelInput>([
      ['exitCode', exitCode === undefined ? null : BigInt(exitCode)],
      ['output', output],
      ['status', status],
    ]);
  return {
    steps: new Map<bigint, CelInput>(steps.map((step, index) => [BigInt(index + 1), fieldsOf(step)])),
  };
}

/** Whether a step is to run after these, or why its condition could not be worked out. */
export function checkCondition(condition: string, earlier: Finished[]): boolean | { error: string } {
  return evaluate(condition, bind(earlier));
}

/** What is wrong with the condition of the step at this index. */
export function problemWith(condition: string, index: number): string | undefined {
  return conditionProblem(condition, {
    sample: bind(Array.from({ length: index }, () => ({ status: '', output: '', exitCode: 0 }))),
    example: 'steps[1].exitCode == 1',
    explainMissing: (number) =>
      typeof number === 'bigint'
        ? `steps[${number}] does not come before step ${index + 1}. Steps count from 1.`
        : undefined,
  });
}
