import { posix } from 'node:path';
import type { CacheOptions } from '@steward/folder';
import { openContext } from './context';
import type { WebOptions } from './external/check';
import { openFolder } from './folder/folder';
import { checkLinks } from './links/check';
import { repairPages, type Look } from './passes';
import type { Drafts } from './pages/pages';
import type { DocsReport, Found } from './report';

export interface ScanOptions {
  /** Defaults to all. */
  only?: ('links' | 'api' | 'format')[];
  fix?: boolean;
  /** Set to check web links too. */
  external?: WebOptions;
  /** Patterns besides the repository's own. */
  ignore?: string[];
  cache?: CacheOptions;
}

export async function scanDocs(directory: string, options: ScanOptions = {}): Promise<DocsReport> {
  const { only = ['links', 'api', 'format'], fix, external, ignore = [], cache } = options;
  const folder = await openFolder(directory);
  const web = external && (await import('./external/check')).webChecker(external, cache?.folder);
  const hasLinks = only.includes('links');

  async function look(drafts?: Drafts): Promise<Look> {
    const context = await openContext(folder, ignore, cache, drafts);
    // These read whole pages, which then serve for the links too.
    const ofFormat = only.includes('format') ? (await import('./format/check')).checkFormat(context) : [];
    const ofWeb = web && hasLinks ? await web(context) : [];
    // Any fix may break a link, so links are judged even where they are not reported.
    const links = hasLinks || fix ? await checkLinks(context) : undefined;
    const findings = [...ofFormat, ...ofWeb, ...((hasLinks && links?.findings) || [])];
    return { context, links, findings: findings.filter(({ file }) => !context.isGenerated(file)) };
  }

  const { last, fixed } = fix ? await repairPages(look) : { last: await look(), fixed: [] };
  const { context, findings } = last;
  const ofApi = only.includes('api') ? await (await import('./api/check')).checkApi(context) : [];
  const report = reportOf(
    {
      context,
      links: hasLinks ? last.links : undefined,
      findings: [...findings, ...ofApi.filter(({ file }) => !context.isGenerated(file))],
    },
    fixed,
  );
  context.pages.saveCache((path) => context.tree.at(path) === 'file');
  return report;
}

function reportOf({ context, findings, links }: Look, fixed: Found[]): DocsReport {
  const { folder, scanned, leftOut, pages, unchecked, isGenerated } = context;
  const shown = <Item extends { file: string; line?: number }>(items: Item[]) =>
    (folder.scanned === ''
      ? items
      : items.map((item) => ({ ...item, file: posix.relative(`/${folder.scanned}`, `/${item.file}`) }))
    ).sort((a, b) => (a.file < b.file ? -1 : a.file > b.file ? 1 : (a.line ?? 0) - (b.line ?? 0)));
  const withoutEdit = ({ edit: _, ...finding }: Found) => finding;
  const generated = scanned.filter(isGenerated).length;
  const unread = scanned.flatMap((file) => {
    const reason = pages.problems.get(file);
    return reason === undefined ? [] : { code: 'unreadable' as const, file, reason };
  });
  return {
    pages: scanned.length - generated,
    leftOut: { ...leftOut, generated: leftOut.generated + generated },
    links: links?.counts ?? { sound: 0, broken: 0, unchecked: 0 },
    findings: shown(findings.map(withoutEdit)),
    fixed: shown(fixed.map(withoutEdit)),
    unchecked: shown([...unread, ...unchecked, ...(links?.unchecked ?? [])]),
  };
}
