import type { Embedding } from '@steward/embedding';
import { findSecret } from '@steward/secret-scan';
import type { Logger } from '@steward/service';
import { LRUCache } from 'lru-cache';
import { within } from '../pace';
import { Allowance } from './allowance';
import type { Failure } from './endpoint';
import type { Embedded, Source } from './source';

const LOAD_WAIT_MS = 5000;
const QUERY_WAIT_MS = 1000;
/** Time for a few dozen tasks that start at once. Their callers give up after 5 s. */
const SUBJECT_WAIT_MS = 3000;
/** A description counts for less than its length, so that a hundred workers can start at once. */
const MOST_COUNTED = 100;
const BUSY_SHOWN_MS = 600_000;
const REST_MS = 10_000;
const LONGEST_TEXT = 2000;

export class Embeddings {
  /** The length of the latest vector. It can change under one model name, when another server takes over. */
  dimensions: number | undefined;
  readonly #known = new LRUCache<string, Embedding>({ max: 2000, ttl: 600_000 });
  #resting: { until: number; failure: Failure } | undefined;
  /** For tasks' text, which a claim or a new task waits for. With titles it comes to a twentieth of a core. */
  readonly #allowance = new Allowance(400, 10_000);
  #busyUntil = 0;

  constructor(
    readonly source: Source,
    private readonly log: Pick<Logger, 'warn'>,
  ) {}

  /** Whether a task has lately gone without its vector, although the model was ready. */
  get wasBusy(): boolean {
    return Date.now() < this.#busyUntil;
  }

  /** One vector for each text, from its beginning if it is long. */
  ofTexts(texts: string[], length = LONGEST_TEXT): Promise<Embedded> {
    return this.#embed(texts, 'background', length);
  }

  /** Waits only briefly, and not at all for a while after an endpoint has failed. */
  async ofQuery(query: string): Promise<({ outcome: 'ok' } & Embedding) | Failure> {
    const { source } = this;
    if (source.kind === 'endpoint' && findSecret(query))
      return { outcome: 'failed', problem: 'The query seems to hold a secret, so it was not embedded.' };
    const known = this.known(query);
    if (known) return { outcome: 'ok', ...known };
    if (this.#resting && Date.now() < this.#resting.until) return this.#resting.failure;

    await within(LOAD_WAIT_MS, source.loaded());
    const result = await within(QUERY_WAIT_MS, this.#ask(query));
    if (result) return result;
    const name = source.kind === 'local' ? 'embedding model' : 'embeddings endpoint';
    const late: Failure = { outcome: 'failed', problem: `The ${name} did not answer in time.` };
    // An error that came promptly delayed nobody, and may be about this one query.
    if (source.kind === 'endpoint') this.#resting = { until: Date.now() + REST_MS, failure: late };
    return late;
  }

  /**
   * For a task's text, whose caller can do without. Undefined unless the model is the measured one, and also when
   * tasks come faster than their share of the processor allows. `askedAt` is when the caller's wait began.
   */
  async ofSubject(text: string, askedAt = Date.now()): Promise<Embedding | undefined> {
    const left = () => Math.max(0, askedAt + SUBJECT_WAIT_MS - Date.now());
    await within(left(), this.source.loaded());
    if (!this.source.isMeasured) return undefined;
    const known = this.known(text);
    if (known || this.source.status.state !== 'ready') return known;
    const isAllowed = this.#allowance.spend(Math.min(text.length, MOST_COUNTED));
    const result = isAllowed ? await within(left(), this.#ask(text)) : undefined;
    if (result?.outcome === 'ok') return result;
    if (!this.wasBusy) this.log.warn('the embedding model is busy, so some tasks are matched by words only');
    this.#busyUntil = Date.now() + BUSY_SHOWN_MS;
    return undefined;
  }

  /** The vector of a text that was embedded lately. */
  known(text: string): Embedding | undefined {
    const known = this.#known.get(this.#keyOf(text));
    return known?.vector.length === this.dimensions ? known : undefined;
  }

  /** A late answer is still kept: an endpoint's model may only have been loading. */
  async #ask(text: string): Promise<({ outcome: 'ok' } & Embedding) | Failure> {
    const result = await this.#embed([text], 'waited-for', LONGEST_TEXT);
    if (result.outcome === 'failed') return result;
    const [{ vector, isFamiliar } = { vector: new Int8Array(), isFamiliar: false }] = result.embeddings;
    // A vector from another process is a view of its whole message.
    const embedding = { vector: vector.slice(), isFamiliar };
    this.#known.set(this.#keyOf(text), embedding);
    return { outcome: 'ok', ...embedding };
  }

  async #embed(texts: string[], priority: 'waited-for' | 'background', length: number): Promise<Embedded> {
    const cut = texts.map((text) => text.slice(0, length).replace(/\p{Surrogate}$/u, ''));
    const result = await this.source.embed(cut, priority);
    if (result.outcome === 'ok')
      [this.dimensions, this.#resting] = [result.embeddings[0]?.vector.length, undefined];
    return result;
  }

  #keyOf(text: string): string {
    return `${this.source.model ?? ''}\n${text.slice(0, LONGEST_TEXT)}`;
  }
}
