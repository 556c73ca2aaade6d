import { setTimeout as sleep } from 'node:timers/promises';
import { ModelProcess, type Embedding, type Installation } from '@steward/embedding';
import type { Logger } from '@steward/service';
import { chunks } from '../pace';
import { Allowance } from './allowance';
import type { Embedded, Source } from './source';

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 600_000;
const BACKGROUND_IDLE_MS = 60_000;
/** More searches than this would wait too long, so keywords answer the rest. */
const LONGEST_BACKLOG = 100;

/**
 * A model on this machine. One process answers those who wait, and does background work while there is little.
 * More goes to a second at the lowest priority, since a process cannot raise its own again. That one ends when idle.
 */
export class LocalSource implements Source {
  readonly kind = 'local';
  status: Source['status'] = { state: 'loading' };
  #installation: Installation | undefined;
  #foreground: ModelProcess | undefined;
  #background: { process: ModelProcess; idle: NodeJS.Timeout } | undefined;
  readonly #trickle = new Allowance(100, 20_000);
  #endLoading: () => void = () => undefined;
  readonly #loading = new Promise<void>((resolve) => (this.#endLoading = resolve));

  constructor(
    private readonly folder: string | undefined,
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {
    void this.#keepRunning();
  }

  get model(): string | undefined {
    return this.#installation?.name;
  }

  get isMeasured(): boolean {
    return this.#installation?.isDefault ?? false;
  }

  loaded = () => this.#loading;

  async embed(texts: string[], priority: 'waited-for' | 'background'): Promise<Embedded> {
    const { state, problem } = this.status;
    if (state !== 'ready' || !this.#installation || !this.#foreground)
      return { outcome: 'failed', problem: problem ?? `The embedding model is still ${state}.` };
    const isBulk = priority === 'background' && !this.#trickle.spend(texts.join('').length);
    const process = isBulk ? this.#inBackground(this.#installation) : this.#foreground;
    if (process.backlog >= LONGEST_BACKLOG)
      return { outcome: 'failed', problem: 'The embedding model is busy.' };
    try {
      const embeddings: Embedding[] = [];
      // One at a time beside searches, so that a search waits for one text at most.
      for (const some of isBulk ? [texts] : chunks(texts, 1)) embeddings.push(...(await process.embed(some)));
      return { outcome: 'ok', embeddings };
    } catch (error) {
      return { outcome: 'failed', problem: problemOf(error as Error) };
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.#foreground?.stop(), this.#background?.process.stop()]);
  }

  async #keepRunning(): Promise<void> {
    for (let pause = FIRST_RETRY_MS; !this.stopping.aborted; pause = Math.min(4 * pause, LONGEST_RETRY_MS)) {
      const job = { kind: 'serve', folder: this.folder } as const;
      const process = (this.#foreground = new ModelProcess(job, ({ bytes, totalBytes }) => {
        // An attempt that gets nowhere does not hide why the last one failed.
        if (bytes === 0 && this.status.state === 'failed') return;
        if (this.status.state !== 'downloading')
          this.log.info({ megabytes: Math.round(totalBytes / 1e6) }, 'downloading the embedding model');
        this.status = { state: 'downloading', downloadedBytes: bytes, totalBytes };
        this.#endLoading();
      }));
      const installation = await process.ready.catch(() => undefined);
      if (installation) {
        if (installation.name !== this.model) await this.#background?.process.stop();
        [this.#installation, this.status, pause] = [installation, { state: 'ready' }, FIRST_RETRY_MS];
        this.log.info({ model: installation.name }, 'the embedding model is ready');
      } else {
        this.#note(await process.ended);
      }
      this.#endLoading();
      this.#note(await process.ended);
      await sleep(pause, undefined, { signal: this.stopping }).catch(() => undefined);
    }
  }

  #note(end: Error): void {
    const problem = problemOf(end);
    if (!this.stopping.aborted && problem !== this.status.problem)
      this.log.warn({ problem }, 'memories are searched by keywords only');
    this.status = { state: 'failed', problem };
  }

  #inBackground(installation: Installation): ModelProcess {
    if (!this.#background) {
      const process = new ModelProcess({ kind: 'background', installation });
      const idle = setTimeout(() => {
        if (process.isBusy) return void idle.refresh();
        this.#background = undefined;
        void process.stop();
      }, BACKGROUND_IDLE_MS).unref();
      this.#background = { process, idle };
      void process.ended.then(() => {
        clearTimeout(idle);
        if (this.#background?.process === process) this.#background = undefined;
      });
    }
    this.#background.idle.refresh();
    return this.#background.process;
  }
}

function problemOf({ message }: Error): string {
  return `The embedding model cannot run: ${message.replace(/\.$/, '')}.`;
}
