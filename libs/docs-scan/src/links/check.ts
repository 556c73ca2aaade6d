import type { Context } from '../context';
import { isIgnored, type Link } from '../pages/page';
import type { Doubt, Found, LinkCounts, Unchecked } from '../report';
import type { Site } from '../sites/site';
import { linkFinding } from './finding';
import { judges, type Fault } from './judge';
import { patternDoubts, type Suspect } from './patterns';
import { repairer, type Repair } from './repair';
import { surroundingsDoubter } from './surroundings';

export interface LinkReport {
  findings: Found[];
  unchecked: Unchecked[];
  counts: LinkCounts;
  /** The links that are not sound. `on` is the page that lacks the anchor. */
  unsound: { file: string; target: string; on?: string }[];
}

const NOT_UTF8: Doubt = { code: 'unreadable', reason: 'the page is not UTF-8, so this link cannot be read' };

/** Gives each link that stays in the repository one verdict: sound, broken, or unchecked with a reason. */
export async function checkLinks(context: Context): Promise<LinkReport> {
  const { pages, scanned, ignores, sites, isGenerated } = context;
  const judgeOf = judges(context);
  const doubtOf = surroundingsDoubter(context, judgeOf);
  const report: LinkReport = {
    findings: [],
    unchecked: [],
    counts: { sound: 0, broken: 0, unchecked: 0 },
    unsound: [],
  };
  const leave = (file: string, { line, target }: Link, doubt: Doubt) =>
    report.unchecked.push({ file, line, target, ...doubt });
  const suspects: (Suspect & { link: Link; repair?: Repair })[] = [];
  const totals = new Map<Site, number>();

  for (const file of scanned) {
    const page = pages.outline(file);
    if (!page?.links.length || isGenerated(file)) continue;
    const [judge, site] = [judgeOf(file), sites.of(file)];
    totals.set(site, (totals.get(site) ?? 0) + page.links.length);
    for (const link of page.links) {
      if (isIgnored(page, link.line) || ignores.target(link.target)) continue;
      const verdict = judge(link);
      if (verdict.state === 'sound') report.counts.sound++;
      if (verdict.state === 'sound' || verdict.state === 'external') continue;
      const on =
        verdict.state === 'unchecked'
          ? verdict.on
          : verdict.state === 'broken-anchor'
            ? verdict.anchors.file
            : undefined;
      report.unsound.push({ file, target: link.target, on });
      if (verdict.state === 'unchecked') {
        leave(file, link, verdict.doubt);
        continue;
      }
      const doubt = page.onlyAscii && /[^ -~]/.test(link.target) ? NOT_UTF8 : doubtOf(file, link, verdict);
      if (doubt) leave(file, link, doubt);
      else suspects.push({ file, link, fault: verdict });
    }
  }

  if (suspects.length > 0) {
    const repairs = repairer(context, judgeOf);
    for (const it of suspects) it.repair = await repairs.find(it.file, it.link, it.fault);
    repairs.save();
  }
  // What history explains is broken, however many there are.
  const doubts = patternDoubts(
    context,
    suspects.filter(({ repair }) => !repair?.isInHistory),
    totals,
  );
  for (const suspect of suspects) {
    const [{ file, link, fault, repair }, doubt] = [suspect, doubts.get(suspect)];
    if (doubt) leave(file, link, doubt);
    else
      report.findings.push(
        linkFinding(
          fault.state,
          file,
          link,
          `${describe(context, link, fault)}${repair ? `: it ${repair.why}` : ''}.`,
          repair?.fix,
        ),
      );
  }
  Object.assign(report.counts, { broken: report.findings.length, unchecked: report.unchecked.length });
  return report;
}

function describe({ folder }: Context, link: Link, fault: Fault): string {
  const { path, fragments } = fault.target;
  if (fault.state === 'broken-anchor') return `${fault.anchors.file} has no anchor #${fragments[0] ?? ''}`;
  const what = {
    missing: 'does not exist',
    outside: `is outside the ${folder.isRepository ? 'repository' : 'scanned folder'}`,
    unpublished: 'is not served at this address by its site',
  }[fault.miss.outcome];
  // Some sites read a page's file name as its address.
  const [extension] = /\.mdx?(?=[?#]|$)/.exec(link.target) ?? [];
  return `${extension ? path.replace(/(\.html|\.mdx?)?$/, extension) : path} ${what}`;
}
