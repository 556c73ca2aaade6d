import type { Context } from './context';
import { draftFixes, writeDrafts } from './fix';
import type { LinkReport } from './links/check';
import type { Drafts } from './pages/pages';
import type { Found } from './report';

/** What one scan of the pages found. */
export interface Look {
  context: Context;
  findings: Found[];
  links?: LinkReport;
}

/** A fix can uncover another, and edits that touch are made one at a time. */
const MOST_PASSES = 10;

/** Drafts the fixes, scans the drafts, and writes only those that harmed no link. `last` is of what is then on disk. */
export async function repairPages(
  look: (drafts?: Drafts) => Promise<Look>,
): Promise<{ last: Look; fixed: Found[] }> {
  let last = await look();
  let drafts: Drafts = new Map();
  let fixed: Found[] = [];
  /** For each page, the kinds of fix that it does not get. */
  const refused = new Map<string, 'format' | 'all'>();
  const isRefused = ({ file, kind }: Found) => [kind, 'all'].includes(refused.get(file) ?? '');

  for (let pass = 1; pass < MOST_PASSES; pass++) {
    const next = new Map(drafts);
    const made = draftFixes(
      last.context,
      last.findings.filter((it) => !isRefused(it)),
      next,
    );
    if (made.length === 0) break;
    const after = await look(next);
    const harmful = harmfulPages(last, after, new Set(made.map(({ file }) => file)));
    for (const file of harmful)
      refused.set(file, made.some((it) => it.file === file && it.kind === 'format') ? 'format' : 'all');
    if (harmful.length === 0) [last, drafts, fixed] = [after, next, [...fixed, ...made]];
  }

  const failures = writeDrafts(last.context.folder.root, drafts);
  if (failures.length > 0) last = await look();
  const reason = 'its fixes were not made, as they would break a link';
  last.context.unchecked.push(
    ...failures,
    ...[...refused.keys()].map((file) => ({ code: 'fix-not-made' as const, file, reason })),
  );
  for (const finding of last.findings.filter(isRefused)) delete finding.fix;
  return { last, fixed: fixed.filter(({ file }) => !failures.some((it) => it.file === file)) };
}

/** The edited pages that have lost a link, or through which a link is no longer sound. */
function harmfulPages(before: Look, after: Look, edited: Set<string>): string[] {
  const known = new Set(before.links?.unsound.map(({ file, target }) => `${file}\0${target}`));
  const harmed = after.links?.unsound.filter(({ file, target }) => !known.has(`${file}\0${target}`)) ?? [];
  const linksOf = ({ context }: Look, file: string) => context.pages.outline(file)?.links.length ?? -1;
  const blamed = harmed.flatMap(({ file, on = file }) =>
    edited.has(on) ? [on] : edited.has(file) ? [file] : [...edited],
  );
  // The pages outside a scanned folder were not read, and may link to any of its anchors.
  const losesAnchor = (file: string) => {
    const kept = anchorsOf(after, file);
    return before.context.folder.scanned !== '' && anchorsOf(before, file).some((id) => !kept.includes(id));
  };
  const poorer = [...edited].filter(
    (file) => linksOf(after, file) < linksOf(before, file) || losesAnchor(file),
  );
  return [...new Set([...blamed, ...poorer])];
}

function anchorsOf({ context: { pages, sites } }: Look, file: string): string[] {
  const page = pages.outline(file);
  return page ? [...page.ids, ...(sites.of(file).headingIds(page) ?? [])] : [];
}
