import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { runCommand, shellQuote } from '@steward/process';
import { removeForeign } from '../apply/foreign';
import { read } from './project';
import type { Claim, Job, Project } from './tool';

export interface Limits {
  signal?: AbortSignal;
  timeoutMs?: number;
}

export type JobResult = { claims: Claim[] } | { failure: string };

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

export async function runJob(project: Project, job: Job, limits: Limits): Promise<JobResult> {
  const cwd = join(project.root, job.folder);
  const scratch = await mkdtemp(join(tmpdir(), 'steward-tool-'));
  try {
    const result = await execute(job, cwd, scratch, limits);
    if ('claims' in result) return { claims: await vet(project, cwd, result.claims) };
    return job.folder === '.' ? result : { failure: `${job.folder}: ${result.failure}` };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function execute(job: Job, cwd: string, scratch: string, limits: Limits): Promise<JobResult> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = limits;
  const [script, report] = [join(scratch, 'run.sh'), join(scratch, 'report')];
  // Both are files: a long list of paths does not fit in one argument, and `runCommand` shortens output.
  await writeFile(script, `exec ${job.command.map(shellQuote).join(' ')} >${shellQuote(report)}\n`);
  const result = await runCommand({
    command: `/bin/sh ${shellQuote(script)}`,
    cwd,
    env: { NO_COLOR: '1', TMPDIR: scratch, ...job.env?.(scratch) },
    timeoutMs,
    signal,
    secrets: [],
    recordsDir: scratch,
  });
  if (result.outcome === 'stopped') return { failure: 'it was stopped' };
  if (result.outcome === 'timed-out') return { failure: `it did not finish in ${timeoutMs / 1000} s` };

  const { exitCode, output: stderr } = result;
  const stdout = await readFile(report, 'utf8');
  if (!job.exitCodes.includes(exitCode) || (exitCode !== 0 && !stdout.trim())) {
    return { failure: explain(`it exited with ${exitCode}`, stderr || stdout, cwd) };
  }
  try {
    return { claims: job.parse({ stdout, stderr }) };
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
    if (!doubt && claim.symbol && /\.(?:py|go|toml)$/.test(path)) {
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
