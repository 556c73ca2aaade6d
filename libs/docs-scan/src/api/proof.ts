import type { Context } from '../context';
import { isAncestor, readAuthorship, readRemovals, type Removal, type Trace } from '../history/exports';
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

const NO_PROOF = 'history does not show that it was ever otherwise';
/** A declaration can outlast its export. */
const REMOVALS_TRIED = 2;

/** The suspicions that history proves. The others are counted as unchecked, unless they were never about our code. */
export async function prove(
  { folder, unchecked }: Context,
  suspicions: Suspicion[],
  pastAt: (commit: string) => Promise<Past>,
): Promise<Found[]> {
  const traces = suspicions.flatMap((it) => it.traces ?? []);
  const removals = traces.length > 0 ? await readRemovals(folder, traces) : new Map<Trace, Removal[]>();
  const removalsOf = (it: Suspicion) => it.traces?.flatMap((trace) => removals.get(trace)?.slice(0, REMOVALS_TRIED) ?? []);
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

  const found: Found[] = [];
  for (const it of suspicions) {
    if (it.isProse && removalsOf(it)?.length === 0) continue;
    const { file, line, target, message } = it;
    const why = await whyUnproven(it);
    if (why === undefined) found.push({ kind: 'outdated-api', file, line, target, message });
    else unchecked.push({ code: 'api', file, line, target, reason: `${message.slice(0, -1)}, but ${why}` });
  }
  return found;
}
