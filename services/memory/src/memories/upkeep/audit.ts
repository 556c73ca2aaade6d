import { isDeepStrictEqual } from 'node:util';
import type { AuditMemoriesResponse } from '@steward/api/memory/v1/memory';
import type { Peers } from '@steward/service';
import { digestOf, inUse, secretFlags, type Flag, type MemoryRecord, type ProjectKey } from '../memory';
import type { Embeddings } from '../models/embeddings';
import type { ModelEndpoint } from '../models/endpoint';
import { chunks, paced } from '../pace';
import { BATCH, type Store } from '../store';
import { approvedFirst, findDuplicates } from './duplicates';
import { locate, unfinishedTasks } from './files';
import { review } from './review';
import { findRewordings } from './rewordings';
import { wordingFlags } from './wording';

type Findings = Pick<MemoryRecord, 'flags' | 'filesSeen' | 'review'>;

/** Works out every memory's flags afresh. It changes no text and no state. */
export async function audit(
  store: Store,
  project: ProjectKey,
  peers: Peers,
  { chat, embeddings }: { chat?: ModelEndpoint; embeddings?: Embeddings },
): Promise<AuditMemoriesResponse> {
  const { projectId } = project;
  const records = await store.all(project);
  if (records.length === 0) return { checked: 0, flagged: 0 };

  const own = new Map<MemoryRecord, Flag[]>();
  for await (const record of paced(records))
    own.set(record, [...secretFlags(record), ...(inUse.includes(record.status) ? wordingFlags(record) : [])]);
  const live = records.filter(({ status }) => inUse.includes(status));
  const sound = live.filter((record) => own.get(record)?.length === 0 && record.cites.length === 0);
  const soundIds = new Set(sound.map(({ _id }) => _id));

  const { paths } = await peers.tree.listFiles({ projectId });
  const presence = await locate(live, paths, () => unfinishedTasks(peers, projectId));
  const { originals, suspects } = await findDuplicates(sound);
  const undecided = sound.filter(({ _id }) => !originals.has(_id));
  const { model, isMeasured } = embeddings?.source ?? {};
  const rewordings =
    model && isMeasured ? await findRewordings(store, project, model, approvedFirst(undecided)) : undefined;
  for (const [id, { of }] of rewordings ?? []) if (!suspects.has(id)) suspects.set(id, of);
  const reviewed = chat && (await review(chat, undecided, suspects));

  const changes: [MemoryRecord, Findings][] = [];
  let flagged = 0;
  for await (const [record, flags] of paced(own)) {
    const { _id, scopePath } = record;
    const verdict = reviewed?.reviews.get(_id) ?? record.review;
    if (soundIds.has(_id)) {
      // A verdict lapses when the other memory is withdrawn or rewritten.
      const repeats = verdict?.repeats === suspects.get(_id)?._id ? verdict?.repeats : undefined;
      const original = originals.get(_id) ?? repeats;
      if (original) flags.push({ kind: 'duplicate', detail: `It repeats ${original}.` });
      const { of: like, isLikely } = rewordings?.get(_id) ?? {};
      // A person who has approved both, or a chat model that has seen both, has judged them.
      const isJudged = record.status === 'approved' || (verdict && suspects.get(_id) === like);
      if (like && isLikely && !original && !isJudged)
        flags.push({
          kind: 'similar',
          detail: `It is close in meaning to ${like._id}, which it may repeat or contradict.`,
        });
      if (verdict?.vague)
        flags.push({ kind: 'vague', detail: 'The chat model found it too general to act on.' });
    }
    if (presence.get(_id) === 'gone')
      flags.push({ kind: 'files_gone', detail: `The target branch has no ${scopePath}.` });
    if (flags.length > 0) flagged++;
    const filesSeen = scopePath !== '.' && presence.get(_id) === 'present' ? true : record.filesSeen;
    if (
      filesSeen !== record.filesSeen ||
      verdict !== record.review ||
      !isDeepStrictEqual(flags, record.flags)
    )
      changes.push([record, { flags, filesSeen, review: verdict }]);
  }

  for (const some of chunks(changes, BATCH)) await save(store, project, some);
  return { checked: records.length, flagged, notice: reviewed?.problem };
}

/** A memory that was edited meanwhile waits for the next audit. */
function save(store: Store, project: ProjectKey, changes: [MemoryRecord, Findings][]) {
  const ids = changes.map(([{ _id }]) => _id);
  return store.change(project, ids, (found) =>
    changes.flatMap(([audited, findings]) => {
      const record = found.get(audited._id);
      const isSame = record?.scopePath === audited.scopePath && digestOf(record) === digestOf(audited);
      return isSame ? { ...record, ...findings } : [];
    }),
  );
}
