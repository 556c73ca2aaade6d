import { readFrontMatter } from './front-matter';

interface Ran {
  title: string;
  command?: string;
  exitCodes: number[];
}

const LISTS_OUTDATED = /^(npm|pnpm|yarn)( +-\S+)* +outdated\b([^\n;&]|>&)*$/;
/** How those tools mark a failure of their own, for which they exit with 1 too. */
const OWN_FAILURE = /^npm (error|ERR!) |\bERR_PNPM_|"error": *\{\s*"(code|summary)"|^error |"type":"error"/m;
/** Bash could not run the command, or a signal ended it. */
const FIRST_OF_THE_SHELL = 126;
const BROKEN_PIPE = 141;

/** Whether a command's only purpose is to list something, and it exits with 1 when the list is not empty. */
export const exitsWithNews = (command = '') => LISTS_OUTDATED.test(command);

/** Why a command's step has failed, and what to write if it should not have. Undefined if it has not. */
export function judgeExit(
  content: string,
  step: Ran,
  index: number,
  { exitCode, output }: { exitCode: number; output: string },
): string | undefined {
  const { command = '', exitCodes } = step;
  const exited = `It exited with status ${exitCode}.`;
  if (exitCode === 1 && exitsWithNews(command) && OWN_FAILURE.test(output))
    return `${exited} The package manager reports an error, and not a list.`;
  if (exitCodes.includes(exitCode)) return undefined;
  if (exitCode === 128 && /\bgit +(push|fetch|pull|ls-remote)\b/.test(command))
    return `${exited} A run's worktree has no remote. It is up to date, and its changes land by themselves. To delete a task's branch, write: git branch -D <branch>`;
  if (exitCode === BROKEN_PIPE)
    return `${exited} A pipe was closed early, as \`head\` does. To allow that, begin the command with: set +o pipefail;`;
  // Accepting the status would skip the rest of the script.
  if (command.includes('\n'))
    return exitCode === 1
      ? `${exited} If one of its commands does so when it has something to say, end that line with: || [ $? = 1 ]`
      : exited;
  const isStewards = /^(steward|sf) /.test(command) && exitCode > 1;
  if (exitCode >= FIRST_OF_THE_SHELL || isStewards) return exited;
  return `${exited} If that is no failure here, ${howToAccept(content, step, index + 1, exitCode)}\nThen update the playbook, and start a new run.`;
}

function howToAccept(content: string, { title, exitCodes }: Ran, number: number, exitCode: number): string {
  const lines = content.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const { settings, length, lineOf } = readFrontMatter(lines, []);
  const codes = `exitCodes: [${[...exitCodes, exitCode].join(', ')}]`;
  const entry = `${number}: { ${codes} }`;
  if (length === 0) return `begin the playbook with these lines:\n---\nsteps: { ${entry} }\n---`;
  if (!settings.steps) return `add this line to the front matter:\nsteps: { ${entry} }`;
  const own = Object.keys(settings.steps).findLast((name) => [String(number), title].includes(name));
  return own === undefined
    ? `add this under "steps" in the front matter:\n  ${entry}`
    : `give the step this setting, at line ${lineOf('steps', own)}:\n${codes}`;
}
