import picomatch from 'picomatch';
import { joinPath, type Files } from '../files';
import type { FailedTest } from '../model';
import { findInvocations, LONGEST_COMMAND_BYTES, type Invocation } from './invocations';
import { recipes, splitArguments } from './runners';

/** Those of the tests that this tree may have. */
export function presentIn(files: Files, tests: FailedTest[]): FailedTest[] {
  return tests.filter(({ file, marker }) => file === '' || files.read(file)?.includes(marker));
}

/** The file that `$STEWARD_FAILED_TESTS` names: a line for each test, with its file, a tab and its name. */
export function listOf(tests: FailedTest[]): string {
  const escapes: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n' };
  const escaped = (text: string) => text.replace(/[\\\t\n]/g, (character) => escapes[character] ?? '');
  return tests.map(({ file, name }) => `${escaped(file)}\t${escaped(name)}\n`).join('');
}

/** A command that runs only these tests, as the gate's `command` would. Undefined if that cannot be told for any. */
export function retestCommand(command: string, tests: FailedTest[], files: Files): string | undefined {
  const located = tests.filter(({ file }) => file !== '');
  if (located.length === 0) return undefined;
  const calls = findInvocations(
    command,
    files,
    located.map(({ file }) => file),
  ).map((invocation) => ({
    ...invocation,
    ...splitArguments(invocation, files),
    tests: [] as FailedTest[],
  }));
  for (const test of located) {
    const fits = calls.map((call) => fit(call, test));
    const best = Math.max(1, ...fits);
    for (const [index, call] of calls.entries()) if (fits[index] === best) call.tests.push(test);
  }
  const script = calls
    .filter((call) => call.tests.length > 0)
    .map((call) => `(${call.place(recipes[call.runner].commands(call))}\n)`)
    .join('\n');
  if (Buffer.byteLength(script) <= LONGEST_COMMAND_BYTES) return script || undefined;
  return retestCommand(command, located.slice(0, located.length >> 1), files);
}

/** How likely it is that this call ran the test. 0 if it cannot have. */
function fit({ runner, cwd, operands }: Invocation & { operands: string[] }, test: FailedTest): number {
  if ((test.runner !== runner && test.runner !== 'junit') || !recipes[runner].files.test(test.file)) return 0;
  const isListed = operands.some((operand) => {
    const path = joinPath(cwd, operand);
    return (
      `${test.file}/`.startsWith(`${path}/`) ||
      (/^[^*]+(\*{1,2}[^*]*){1,3}$/.test(path) && picomatch.isMatch(test.file, path))
    );
  });
  const depth = cwd === '' || test.file.startsWith(`${cwd}/`) ? cwd.length + 1 : 0;
  return 3 * depth + (isListed ? 3 : operands.length === 0 ? 2 : 1);
}
