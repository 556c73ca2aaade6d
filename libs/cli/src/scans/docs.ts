import type { Command } from '@commander-js/extra-typings';
import {
  describeCoverage,
  scanDocs,
  ScanError,
  toSarif,
  type DocsFinding,
  type DocsReport,
} from '@steward/docs-scan';
import { paint } from '../output/colour';
import { toJson } from '../output/json';
import type { Output } from '../output/output';
import { count, oneLine } from '../output/text';
import { scanCache } from './cache';
import { defineDocsScan } from './define';

export function addDocsScan(docs: Command, output: Output): void {
  defineDocsScan(docs).action(
    async (directory, { external, timeout: timeoutMs, allowHost: allowedHosts, cache, sarif, ...flags }) => {
      if (!external && (timeoutMs !== undefined || allowedHosts))
        throw new ScanError('--timeout and --allow-host need --external');
      if (external && flags.only?.includes('links') === false)
        throw new ScanError('--external needs links among the checks of --only');
      const report = await scanDocs(directory, {
        ...flags,
        external: external && { timeoutMs, allowedHosts },
        cache: cache ? scanCache('docs') : undefined,
      });
      if (report.findings.length > 0) output.answerNo();
      if (sarif) process.stdout.write(`${toJson(toSarif(report))}\n`);
      else output.print(report, renderReport);
    },
  );
}

/** For each reason. A site of an unknown generator may have thousands. */
const MOST_UNCHECKED = 100;

function renderReport(report: DocsReport): string {
  const { pages, findings, fixed, unchecked } = report;
  const seen = new Map<string, number>();
  const listed = unchecked.filter(
    ({ code }) => (seen.set(code, (seen.get(code) ?? 0) + 1).get(code) ?? 0) <= MOST_UNCHECKED,
  );
  const lineOf = ({ file, line, message }: DocsFinding, label: string) =>
    oneLine(`${file}:${line}: ${label}: ${message}`);
  const fixable = findings.filter(({ fix }) => fix !== undefined).length;
  const totals = [
    `${count(findings.length, 'finding')} in ${count(pages, 'page')}.`,
    fixed.length > 0 && `Fixed ${fixed.length}.`,
    fixable > 0 && `--fix can repair ${fixable}.`,
    describeCoverage(report),
    listed.length < unchecked.length &&
      `--json lists the other ${unchecked.length - listed.length} unchecked.`,
  ];
  return [
    ...fixed.map((it) => lineOf(it, paint('green', 'fixed'))),
    ...findings.map((it) => lineOf(it, paint('red', it.kind))),
    ...listed.map(({ file, line = 1, target, reason }) =>
      oneLine(`${file}:${line}: ${paint('yellow', 'unchecked')}: ${target ? `${target}: ` : ''}${reason}.`),
    ),
    totals.filter(Boolean).join(' '),
  ].join('\n');
}
