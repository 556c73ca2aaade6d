import type { SynthesizeMemoriesResponse } from '@steward/api/memory/v1/memory';
import { idFrom, inUse, isFaulty, newMemory, toMemory, type MemoryRecord, type ProjectKey } from '../memory';
import type { ModelEndpoint } from '../models/endpoint';
import { chunks, paced } from '../pace';
import { scopeOf } from '../scopes';
import { BATCH, type Store } from '../store';
import { clustersOf } from './clusters';
import { listedInsight, writtenInsight } from './insight';

const MOST_QUESTIONS = 20;

/** Proposes an insight for each cluster that is mostly new. What a rejected insight cites is not new. */
export async function synthesize(
  store: Store,
  project: ProjectKey,
  chat: ModelEndpoint | undefined,
): Promise<SynthesizeMemoriesResponse> {
  const records = await store.all(project);
  const cited = new Set(records.flatMap(({ cites }) => cites));
  // Cited memories take part too. Without them the rest would fall into other clusters at the next run.
  const sources = records.filter((it) => inUse.includes(it.status) && !isFaulty(it) && it.cites.length === 0);
  const fresh = (await clustersOf(sources)).filter((cluster) => {
    const uncited = cluster.filter(({ _id }) => !cited.has(_id)).length;
    return uncited >= 3 && uncited >= cluster.length / 2;
  });

  const proposals: MemoryRecord[] = [];
  let notice: string | undefined;
  for await (const cluster of paced(fresh)) {
    const mayAsk = chat && !notice && proposals.length < MOST_QUESTIONS;
    const written = mayAsk ? await writtenInsight(chat, cluster) : undefined;
    if (written?.outcome === 'failed') notice = written.problem;
    const cites = cluster.map(({ _id }) => _id);
    const scopes = [...new Set(cluster.map(({ scopePath }) => scopePath))];
    proposals.push(
      newMemory(project, {
        // Two runs at once arrive at the same id, and only one of them writes.
        _id: idFrom(project.projectId, 'insight', ...cites),
        kind: 'learning',
        ...(written?.outcome === 'ok' ? written.answer : listedInsight(cluster)),
        scopePath: scopeOf(scopes),
        importance: Math.max(...cluster.map(({ importance }) => importance)),
        cites,
        createdBy: 'steward',
        tokenId: 'service',
      }),
    );
  }

  const insights: MemoryRecord[] = [];
  for (const some of chunks(proposals, BATCH)) {
    const ids = some.map(({ _id }) => _id);
    insights.push(
      ...(await store.change(project, ids, (found) => some.filter(({ _id }) => !found.has(_id)))),
    );
  }
  return { insights: insights.map(toMemory), notice };
}
