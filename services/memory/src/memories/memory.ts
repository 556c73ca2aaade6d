import { createHash } from 'node:crypto';
import type { Memory } from '@steward/api/memory/v1/memory';
import type { HasOutbox } from '@steward/service';
import type { Binary } from 'mongodb';
import { findSecret } from '@steward/secret-scan';

export const kinds = [
  'pattern',
  'decision',
  'warning',
  'invariant',
  'learning',
  'bug',
  'observation',
] as const;
export const statuses = ['proposed', 'approved', 'rejected', 'stale', 'archived'] as const;
export type Kind = (typeof kinds)[number];
export type Status = (typeof statuses)[number];

/** The states in which a memory is given to agents. */
export const inUse: Status[] = ['proposed', 'approved'];

export interface Flag {
  kind: 'empty' | 'vague' | 'duplicate' | 'similar' | 'secret' | 'files_gone';
  detail: string;
}

export interface ProjectKey {
  cluster: string;
  projectId: string;
}

export interface Text {
  title: string;
  content: string;
}

/** What people and agents can change. */
export interface Fields extends Text {
  kind: Kind;
  scopePath: string;
  importance: number;
  status: Status;
}

export interface MemoryRecord extends Fields, ProjectKey, HasOutbox {
  /** The project's version when this was last written. Replicas catch up by it. */
  version: number;
  /** Orders lists by age. */
  rank: string;
  flags: Flag[];
  cites: string[];
  taskId?: string;
  createdBy: string;
  tokenId: string;
  createdAt: Date;
  updatedAt: Date;
  /** The latest updates' requests. */
  requests: string[];
  /** Whether its title or content has ever been changed. */
  isRewritten?: true;
  /** Whether the auditor has ever found the scope on the target. */
  filesSeen?: boolean;
  /** What a chat model thought of the text. */
  review?: { model: string; vague: boolean; repeats?: string };
  /** There is no `vector` for a text that was withheld or refused. It has one signed byte a dimension. */
  embedding?: { model: string; dimensions?: number; vector?: Binary; isFamiliar?: boolean; retryAt?: Date };
}

export type Draft = Pick<MemoryRecord, '_id' | 'kind' | 'title' | 'createdBy' | 'tokenId'> &
  Partial<Fields & Pick<MemoryRecord, 'cites' | 'taskId' | 'createdAt' | 'updatedAt'>>;

/** The same parts give the same id, which makes a repeated write find its first result. */
export function idFrom(...parts: (string | number)[]): string {
  const digest = createHash('sha256').update(JSON.stringify(parts)).digest().subarray(0, 12);
  return `m-${Array.from(digest, (byte) => '0123456789abcdefghjkmnpqrstvwxyz'[byte % 32]).join('')}`;
}

export function digestOf({ title, content }: Text): string {
  return createHash('sha256').update(`${title}\n${content}`).digest('base64');
}

/** `position` orders memories that are made at the same moment. */
export function newMemory({ cluster, projectId }: ProjectKey, draft: Draft, position = 0): MemoryRecord {
  const { title, content = '', createdAt = new Date() } = draft;
  return {
    ...draft,
    cluster,
    projectId,
    content,
    scopePath: draft.scopePath ?? '.',
    importance: draft.importance ?? 3,
    status: draft.status ?? 'proposed',
    version: 0,
    rank: `${createdAt.toISOString()}/${String(position).padStart(6, '0')}/${draft._id}`,
    flags: secretFlags({ title, content }),
    cites: draft.cites ?? [],
    createdAt,
    updatedAt: draft.updatedAt ?? createdAt,
    requests: [],
    outbox: [],
  };
}

/** Checked at each write as well as by the auditor, so that no prompt or model is given a secret meanwhile. */
export function secretFlags({ title, content }: Text): Flag[] {
  const found = findSecret(`${title}\n${content}`);
  return found ? [{ kind: 'secret', detail: `It seems to hold ${found}.` }] : [];
}

export function holdsSecret({ flags }: Pick<MemoryRecord, 'flags'>): boolean {
  return flags.some(({ kind }) => kind === 'secret');
}

/** Being like another memory is no fault: it is for a person to look at, and changes nothing that agents get. */
export function isFaulty({ flags }: Pick<MemoryRecord, 'flags'>): boolean {
  return flags.some(({ kind }) => kind !== 'similar');
}

export function toMemory(record: MemoryRecord): Memory {
  return { ...record, id: record._id };
}
