import type { DocsReport, UncheckedCode } from './report';

/** How many things were not checked, for each reason that there is. */
export function uncheckedCounts({ unchecked }: DocsReport): Partial<Record<UncheckedCode, number>> {
  const counts: Partial<Record<UncheckedCode, number>> = {};
  for (const { code } of unchecked) counts[code] = (counts[code] ?? 0) + 1;
  return counts;
}

/** Sentences on how much a scan judged, and what it did not. Every report ends with them. */
export function describeCoverage(report: DocsReport): string {
  const listed = (counts: Record<string, number>) =>
    Object.entries(counts)
      .filter(([, count]) => count > 0)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ');
  const { links, leftOut, unchecked } = report;
  return [
    listed(links) && `Links: ${links.sound} sound, ${links.broken} broken, ${links.unchecked} unchecked.`,
    unchecked.length > 0 && `${unchecked.length} could not be checked: ${listed(uncheckedCounts(report))}.`,
    listed(leftOut) &&
      `Pages left out: ${listed({ 'of tests': leftOut.tests, vendored: leftOut.vendored, generated: leftOut.generated })}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
