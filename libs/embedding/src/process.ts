import { fork, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '@steward/process';
import type { Embedding, Installation, Job, Progress, Report } from './contract';

/** A process that installs or runs the model, so that neither its work nor a crash of it reaches the caller's. */
export class ModelProcess {
  /** Rejects if the process ends first. */
  readonly ready: Promise<Installation>;
  /** Resolves with the reason. */
  readonly ended: Promise<Error>;
  readonly #child: ChildProcess;
  readonly #waiting: ((answer: Embedding[] | Error) => void)[] = [];
  #end: Error | undefined;
  #isReady = false;

  constructor(job: Job, onProgress?: (progress: Progress) => void) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('STEWARD_'));
    const program = fileURLToPath(new URL('./embedding.js', import.meta.url));
    const child = (this.#child = fork(program, [JSON.stringify(job), cacheFolder('embeddings')], {
      // ONNX Runtime reports its use to Microsoft unless it is told not to. glibc keeps large blocks that were
      // freed, unless its threshold is fixed.
      env: { ...Object.fromEntries(inherited), ORT_DISABLE_TELEMETRY: '1', MALLOC_MMAP_THRESHOLD_: '131072' },
      execArgv: ['--expose-gc', '--max-semi-space-size=2'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    }));
    let problem: string | undefined;
    this.ended = new Promise<Error>((resolve) => {
      child.on('error', resolve);
      child.on('close', (code, signal) =>
        resolve(new Error(problem ?? `its process ended with ${signal ?? `status ${code ?? 0}`}`)),
      );
    }).then((end) => {
      this.#end = end;
      for (const answer of this.#waiting.splice(0)) answer(end);
      return end;
    });
    this.ready = new Promise((resolve, reject) => {
      void this.ended.then(reject);
      child.on('message', (report: Report) => {
        if (report.kind === 'progress') onProgress?.(report);
        else if (report.kind === 'ready') resolve(report.installation);
        else if (report.kind === 'failed') problem = report.problem;
        else this.#waiting.shift()?.(report.embeddings);
      });
    });
    this.ready.then(() => (this.#isReady = true)).catch(() => undefined);
  }

  /** How many calls have had no answer yet. */
  get backlog(): number {
    return this.#waiting.length;
  }

  get isBusy(): boolean {
    return !this.#isReady || this.backlog > 0;
  }

  async embed(texts: string[]): Promise<Embedding[]> {
    await this.ready;
    if (this.#end) throw this.#end;
    return new Promise((resolve, reject) => {
      this.#waiting.push((answer) => (answer instanceof Error ? reject(answer) : resolve(answer)));
      // A failure to send means that the process has ended, which answers the call.
      this.#child.send(texts, () => undefined);
    });
  }

  async stop(): Promise<void> {
    this.#child.kill();
    // At its low priority it may not get to its handler for a long time.
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), 1000);
    await this.ended;
    clearTimeout(timer);
  }
}

/** Downloads what is missing of the default model and its runtime, into the cache or else the folder. */
export function installModel(
  folder: string | undefined,
  onProgress?: (progress: Progress) => void,
): Promise<Installation> {
  const child = new ModelProcess({ kind: 'install', folder }, onProgress);
  return child.ready.finally(() => child.stop());
}
