import { cp, lstat, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { findSandbox, isWithin, runCommand, shellQuote, type Sandbox } from '@steward/process';
import { isForeign, removeForeign } from '../apply/foreign';
import { read } from './project';
import type { Claim, Job, Project } from './tool';

export interface Limits {
  signal?: AbortSignal;
  timeoutMs?: number;
}

export type JobResult = { claims: Claim[]; examined: string[] } | { failure: string };

const GENERATED =
  /^\W*(?:@generated|(?:this (?:file|code) (?:is|was) |code )?(?:auto(?:matically)?[- ]?)?generated (?:by|from|with)\b)|\bDO NOT EDIT\b/im;
const DEFAULT_TIMEOUT_MS = 5 * 60_000;

export async function runJob(project: Project, job: Job, limits: Limits): Promise<JobResult> {
  const own = await realpath(await mkdtemp(join(tmpdir(), 'steward-tool-')));
  try {
    // The records of its processes lie above what it can write.
    const scratch = await mkdtemp(join(own, 'work-'));
    const sandbox = await sandboxFor(project, job, scratch);
    if (sandbox && 'failure' in sandbox) return sandbox;
    const root = job.inCopy ? await copyOf(project, join(scratch, 'project')) : project.root;
    const result = await execute(job, { cwd: join(root, job.folder), scratch, sandbox }, limits);
    if ('claims' in result)
      return { ...result, claims: await vet(project, join(project.root, job.folder), result.claims) };
    return job.folder === '.' ? result : { failure: `${job.folder}: ${result.failure}` };
  } finally {
    await rm(own, { recursive: true, force: true });
  }
}

/** The project is read-only in it, and there is no network and no home folder. */
async function sandboxFor(
  { root }: Project,
  { sandboxed, command: [program = ''] }: Job,
  scratch: string,
): Promise<Sandbox | { failure: string } | undefined> {
  const runsProjectCode = sandboxed !== undefined || isWithin(program, root);
  if (!runsProjectCode || process.env.STEWARD_TOOL_SANDBOX === 'off') return undefined;
  const search = await findSandbox();
  if (search.outcome === 'unusable')
    return {
      failure: `it would run the project's code, and no sandbox can be made: ${search.problem} If you trust the project, set STEWARD_TOOL_SANDBOX=off`,
    };
  return {
    program: search.program,
    writable: [scratch],
    readable: [root, ...(sandboxed?.readable ?? [])],
    hidden: [],
  };
}

/** Git lists no ignored file, so a large build folder is not copied. */
async function copyOf({ root, files, links = [] }: Project, to: string): Promise<string> {
  for (const path of [...files, ...links])
    await cp(join(root, path), join(to, path), { verbatimSymlinks: true });
  return to;
}

interface Place {
  cwd: string;
  scratch: string;
  sandbox?: Sandbox;
}

async function execute(job: Job, { cwd, scratch, sandbox }: Place, limits: Limits): Promise<JobResult> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = limits;
  const [script, report, errors] = [
    join(scratch, 'run.sh'),
    join(scratch, 'report'),
    join(scratch, 'errors'),
  ];
  // All are files: a long list of paths does not fit in one argument, and `runCommand` shortens output.
  await writeFile(
    script,
    `exec ${job.command.map(shellQuote).join(' ')} >${shellQuote(report)} 2>${shellQuote(errors)}\n`,
  );
  const result = await runCommand({
    command: `/bin/sh ${shellQuote(script)}`,
    cwd,
    env: { NO_COLOR: '1', TMPDIR: scratch, ...job.env?.(scratch) },
    timeoutMs,
    signal,
    secrets: [],
    recordsDir: dirname(scratch),
    sandbox,
  });
  if (result.outcome === 'stopped') return { failure: 'it was stopped' };
  if (result.outcome === 'timed-out') return { failure: `it did not finish in ${timeoutMs / 1000} s` };

  const { exitCode } = result;
  // The tool may have left a link there, to a file that its sandbox hides.
  const textOf = async (path: string) =>
    (await lstat(path).catch(() => undefined))?.isFile() ? readFile(path, 'utf8') : '';
  const [stdout, stderr] = [await textOf(report), result.output + (await textOf(errors))];
  if (!job.exitCodes.includes(exitCode) || (exitCode !== 0 && !stdout.trim())) {
    return { failure: explain(`it exited with ${exitCode}`, stderr || stdout, cwd) };
  }
  try {
    const output = { stdout, stderr, cwd, scratch };
    return { claims: await job.parse(output), examined: job.examined?.(output) ?? [] };
  } catch (error) {
    const reason = error instanceof Error && error.name === 'Error' ? error.message : stderr || stdout;
    return { failure: explain('it gave no usable report', reason, cwd) };
  }
}

/** Keeps the claims on the project's files, and doubts those that could not be acted on. */
async function vet(project: Project, cwd: string, claims: Claim[]): Promise<Claim[]> {
  const files = new Set(project.files);
  const kept = new Map<string, Claim>();
  for (const { doubt: stated, ...claim } of claims) {
    const path = relative(project.root, resolve(cwd, claim.path));
    if (!files.has(path)) continue;
    let doubt = stated;
    if (!doubt && isForeign(path) && GENERATED.test(read(project, path).slice(0, 2000)))
      doubt = 'its file is generated, so an edit would not last';
    if (!doubt && claim.symbol && isForeign(path)) {
      const removal = await removeForeign(path, read(project, path), claim.symbol);
      if ('problem' in removal) doubt = removal.problem;
    }
    kept.set([path, claim.symbol, claim.line].join('\0'), { ...claim, path, ...(doubt && { doubt }) });
  }
  return [...kept.values()].sort(
    (a, b) => a.path.localeCompare(b.path, 'en') || (a.line ?? 0) - (b.line ?? 0),
  );
}

function explain(what: string, output: string, cwd: string): string {
  const lines = stripVTControlCharacters(output).replaceAll(`${cwd}/`, '').trim().split('\n');
  const line = lines.find((each) => /^\s*\w*error\b/i.test(each)) ?? lines[0];
  return line ? `${what}: ${line.trim().slice(0, 200)}` : what;
}
