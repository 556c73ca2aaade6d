import { createHash } from 'node:crypto';
import type { Context } from '../context';
import type { Folder } from '../folder/folder';
import {
  hasWholeHistory,
  isAncestor,
  readAuthorship,
  readRemovals,
  type Removal,
  type Trace,
} from '../history/exports';
import { historyMemory } from '../history/memory';
import type { Found } from '../report';
import type { Past } from './surface';

/** The docs say something that the code does not bear out. Only history can show that they once were right. */
export interface Suspicion extends Pick<Found, 'file' | 'line' | 'target' | 'message'> {
  /** Whether the code then had what the docs say. */
  heldIn: (past: Past) => boolean | Promise<boolean>;
  /** The change that ended it has removed one of these. */
  traces?: Trace[];
  /** It is a name in a sentence, which may be anyone's, or may be there because it is gone. */
  isProse?: boolean;
  /** Why it is no finding, whatever history shows. */
  doubt?: string;
}

type PastAt = (commit: string) => Promise<Past>;
type Verdict = 'proven' | 'never-ours' | { because: string };

const NO_PROOF = 'history does not show that it was ever otherwise';
/** A declaration can outlast its export. */
const REMOVALS_TRIED = 2;

/** The suspicions that history proves. The others are counted as unchecked, unless they were never about our code. */
export async function prove(context: Context, suspicions: Suspicion[], pastAt: PastAt): Promise<Found[]> {
  if (suspicions.length === 0) return [];
  const { folder, pages, unchecked } = context;
  const isWhole = await hasWholeHistory(folder);
  const memory = historyMemory(context);
  const stamps = [...new Set(suspicions.map(({ file }) => file))].map((file) => pages.stampOf(file).stamp);
  const question = createHash('sha256')
    .update(JSON.stringify([isWhole, stamps, suspicions]))
    .digest('hex');
  const verdicts = await memory.recall(`api/${question}`, () => judge(folder, suspicions, pastAt));
  memory.save();

  const found: Found[] = [];
  const unknowable = new Set<string>();
  for (const [index, { file, line, target, message }] of suspicions.entries()) {
    const verdict = verdicts[index];
    if (verdict === 'proven') found.push({ kind: 'outdated-api', file, line, target, message });
    else if (typeof verdict === 'object')
      unchecked.push({
        code: 'api',
        file,
        line,
        target,
        reason: `${message.slice(0, -1)}, but ${verdict.because}`,
      });
    else if (!isWhole) unknowable.add(file);
  }
  const reason =
    'it has names that are not in the code, and only the whole history can show whether they ever were';
  for (const file of unknowable) unchecked.push({ code: 'api', file, reason });
  return found;
}

async function judge(folder: Folder, suspicions: Suspicion[], pastAt: PastAt): Promise<Verdict[]> {
  const traces = suspicions.flatMap((it) => it.traces ?? []);
  const removals = traces.length > 0 ? await readRemovals(folder, traces) : new Map<Trace, Removal[]>();
  const removalsOf = (it: Suspicion) =>
    it.traces?.flatMap((trace) => removals.get(trace)?.slice(0, REMOVALS_TRIED) ?? []);
  const isWorthALook = (it: Suspicion) => it.doubt === undefined && removalsOf(it)?.length !== 0;

  const authorships = new Map<string, Map<number, string>>();
  async function writtenIn({ file, line }: Suspicion): Promise<string | undefined> {
    if (!authorships.has(file)) {
      const lines = suspicions.flatMap((it) => (it.file === file && isWorthALook(it) ? it.line : []));
      authorships.set(file, await readAuthorship(folder, file, lines));
    }
    return authorships.get(file)?.get(line);
  }

  async function whyUnproven(it: Suspicion): Promise<string | undefined> {
    if (!isWorthALook(it)) return it.doubt ?? NO_PROOF;
    const [ended = [], written] = [removalsOf(it), await writtenIn(it)];
    const last = ended[0]?.commit;
    if (it.isProse && last && !(written && (await isAncestor(folder, written, last))))
      return 'the line was written after it had gone, so it may mean something else';
    const whenWritten = written ? [written, ...(it.traces ? [] : [`${written}^`])] : ['HEAD'];
    const [first, second] = ended.map(({ before }) => before);
    for (const commit of [first ?? [], whenWritten, second ?? []].flat())
      if (await it.heldIn(await pastAt(commit))) return undefined;
    return NO_PROOF;
  }

  const verdicts: Verdict[] = [];
  for (const it of suspicions) {
    if (it.isProse && removalsOf(it)?.length === 0) verdicts.push('never-ours');
    else {
      const because = await whyUnproven(it);
      verdicts.push(because === undefined ? 'proven' : { because });
    }
  }
  return verdicts;
}
