import { StewardError } from '@steward/api';
import { VectorSet } from '@steward/embedding';
import type { Peers } from '@steward/service';
import { visibleTasks } from '../imports/visible';
import type { Store } from '../store';
import { statuses } from '../tasks/life';

interface Project {
  /** By task, the title that has been embedded. One that the model cannot read has no vector. */
  titles: Map<string, string>;
  vectors?: VectorSet<string>;
  waiting: { _id: string; cluster: string; title: string }[];
  isStale: boolean;
  nextReadAt: number;
}

export interface NearTitle {
  id: string;
  /** As it was embedded. The task may have been renamed or closed since. */
  title: string;
  cosine: number;
}

/** Below this, two titles are seldom about the same work. */
const LEAST_COSINE = 0.55;
const CONSIDERED = 10;
const MOST_TITLES = 5000;
const BATCH = 64;
/** So that reading a project's titles again takes under a hundredth of the time. */
const REST_MS_A_TITLE = 3;
const OUTAGE_MS = 5000;
const unfinished = statuses.filter((status) => status !== 'closed');

/**
 * The vectors of unfinished tasks' titles, from the memory service's model. They are quickly made again, so each
 * replica keeps its own in memory, and no write waits for one.
 */
export class TitleVectors {
  readonly #projects = new Map<string, Project>();
  readonly #restUntil = { waitedFor: 0, background: 0 };
  #hasListed = false;

  constructor(
    private readonly store: Store,
    private readonly peers: (cluster: string) => Peers,
  ) {}

  noteChange(projectId: string): Project {
    const project = this.#projects.get(projectId) ?? {
      titles: new Map(),
      waiting: [],
      isStale: true,
      nextReadAt: 0,
    };
    project.isStale = true;
    this.#projects.set(projectId, project);
    return project;
  }

  /** Nearest first. There are none while the model is off, away or busy. */
  async near(cluster: string, projectId: string, title: string, ownId?: string): Promise<NearTitle[]> {
    const project = this.noteChange(projectId);
    const [vector] = title.trim() ? await this.#embed(cluster, [title], 'waitedFor') : [];
    if (!vector?.length) return [];
    // Of two who add the same work at once, the second then finds the first.
    if (ownId && !project.titles.has(ownId)) keep(project, ownId, title, vector);
    const found = project.vectors?.nearest(vector, CONSIDERED, LEAST_COSINE, (id) => id !== ownId) ?? [];
    return found
      .map(([id, cosine]) => ({ id, title: project.titles.get(id) ?? '', cosine }))
      .filter((other) => haveSameNumbers(title, other.title));
  }

  /** Embeds what is new, a batch of each project in turn. */
  async catchUp(stopping: AbortSignal): Promise<void> {
    if (!this.#hasListed) for (const id of await this.store.tasks.distinct('projectId')) this.noteChange(id);
    this.#hasListed = true;
    for (let isDone = false; !isDone;) {
      isDone = true;
      for (const [projectId, project] of this.#projects) {
        if (stopping.aborted || Date.now() < this.#restUntil.background) return;
        if (project.isStale && Date.now() >= project.nextReadAt) await this.#read(projectId, project);
        if (project.waiting.length > 0) await this.#embedSome(project);
        if (project.waiting.length > 0) isDone = false;
        else if (project.titles.size === 0 && !project.isStale) this.#projects.delete(projectId);
      }
    }
  }

  async #read(projectId: string, project: Project): Promise<void> {
    project.isStale = false;
    const tasks = await this.store.tasks
      .find(
        { projectId, status: { $in: unfinished }, ...(await visibleTasks(this.store, projectId)) },
        { projection: { title: 1, cluster: 1 }, sort: { rank: 1 }, limit: MOST_TITLES, hint: 'listing' },
      )
      .toArray();
    const titles = new Map(tasks.map(({ _id, title }) => [_id, title]));
    for (const [id, title] of project.titles) {
      if (titles.get(id) === title) continue;
      project.titles.delete(id);
      project.vectors?.delete(id);
    }
    project.waiting = tasks.filter(({ _id }) => !project.titles.has(_id));
    project.nextReadAt = Date.now() + REST_MS_A_TITLE * tasks.length;
  }

  async #embedSome(project: Project): Promise<void> {
    const batch = project.waiting.slice(0, BATCH);
    const vectors = await this.#embed(
      batch[0]?.cluster ?? '',
      batch.map(({ title }) => title),
      'background',
    );
    for (const [n, { _id, title }] of project.waiting.splice(0, vectors.length).entries())
      keep(project, _id, title, vectors[n]);
  }

  async #embed(cluster: string, titles: string[], kind: 'waitedFor' | 'background'): Promise<Int8Array[]> {
    if (Date.now() < this.#restUntil[kind]) return [];
    const isWaitedFor = kind === 'waitedFor';
    try {
      const { vectors, retryAfterMs } = await this.peers(cluster).titles.embedTitles(
        { titles, isWaitedFor },
        { timeoutMs: isWaitedFor ? 4000 : 120_000 },
      );
      if (vectors.length === 0) this.#restUntil[kind] = Date.now() + retryAfterMs;
      return vectors.map((bytes) => new Int8Array(bytes));
    } catch (error) {
      if (!(error instanceof StewardError)) throw error;
      this.#restUntil[kind] = Date.now() + OUTAGE_MS;
      return [];
    }
  }
}

function keep(project: Project, id: string, title: string, vector: Int8Array | undefined): void {
  project.titles.set(id, title);
  if (vector?.length) (project.vectors ??= new VectorSet(vector.length)).set(id, vector);
}

/** To the model, part 3 and part 4 are nearly the same thing. */
function haveSameNumbers(one: string, other: string): boolean {
  const [ours, theirs] = [one, other].map((title) => (title.match(/\d+/g) ?? []).join());
  return !ours || !theirs || ours === theirs;
}
