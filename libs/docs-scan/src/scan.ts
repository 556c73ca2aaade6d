import { posix } from 'node:path';
import type { CacheOptions } from '@steward/folder';
import { openContext, type Context } from './context';
import type { WebChecker, WebOptions } from './external/check';
import { applyFixes } from './fix';
import { openFolder } from './folder/folder';
import { checkLinks } from './links/check';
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

/** A fix can uncover another, as when a page has moved and its heading was renamed. */
const MOST_PASSES = 10;

export async function scanDocs(directory: string, options: ScanOptions = {}): Promise<DocsReport> {
  const { only = ['links', 'api', 'format'], fix, external, ignore = [], cache } = options;
  const folder = await openFolder(directory);
  const web = external && (await import('./external/check')).webChecker(external, cache?.folder);
  const fixed: Found[] = [];
  for (let pass = 1; ; pass++) {
    const context = openContext(folder, ignore, cache);
    const findings = await checkPages(context, only, web);
    const made = fix && pass < MOST_PASSES ? applyFixes(context, findings) : [];
    for (const finding of made) fixed.push(finding);
    if (made.length > 0) continue;
    const ofApi = only.includes('api') ? await (await import('./api/check')).checkApi(context) : [];
    context.pages.saveCache((path) => context.tree.at(path) === 'file');
    return reportOf(context, [...findings, ...ofApi], fixed);
  }
}

async function checkPages(context: Context, only: string[], web: WebChecker | undefined): Promise<Found[]> {
  // These read whole pages, which then serve for the links too.
  const ofFormat = only.includes('format') ? (await import('./format/check')).checkFormat(context) : [];
  const ofWeb = web && only.includes('links') ? await web(context) : [];
  return [...ofFormat, ...ofWeb, ...(only.includes('links') ? await checkLinks(context) : [])];
}

function reportOf(
  { folder, scanned, pages, unchecked }: Context,
  findings: Found[],
  fixed: Found[],
): DocsReport {
  const shown = <Item extends { file: string; line?: number }>(items: Item[]) =>
    items
      .map((item) => ({ ...item, file: posix.relative(`/${folder.scanned}`, `/${item.file}`) }))
      .sort((a, b) => (a.file < b.file ? -1 : a.file > b.file ? 1 : (a.line ?? 0) - (b.line ?? 0)));
  const withoutEdit = ({ edit: _, ...finding }: Found) => finding;
  const unread = scanned.flatMap((file) => {
    const reason = pages.problems.get(file);
    return reason === undefined ? [] : { code: 'unreadable' as const, file, reason };
  });
  return {
    pages: scanned.length,
    findings: shown(findings.map(withoutEdit)),
    fixed: shown(fixed.map(withoutEdit)),
    unchecked: shown([...unread, ...unchecked]),
  };
}
