import type { WantedTask } from '@steward/api/internal/task/v1/recovery';
import type { DocsFinding } from '@steward/docs-scan';

const MOST_LISTED = 50;
const MOST_DESCRIBED = 1000;
const MESSAGE_LENGTH = 300;

const priorities: Record<DocsFinding['kind'], number> = {
  'broken-link': 3,
  'broken-anchor': 3,
  'outdated-api': 3,
  'broken-external-link': 4,
  'undocumented-api': 5,
  format: 5,
};

/** A task for each page or module that has findings, the gravest first. */
export function tasksFor(findings: DocsFinding[]): WantedTask[] {
  const byFile = new Map<string, DocsFinding[]>();
  for (const finding of [...findings].sort((a, b) => priorities[a.kind] - priorities[b.kind]))
    (byFile.get(finding.file) ?? byFile.set(finding.file, []).get(finding.file))?.push(finding);

  return [...byFile].map(([file, own], index) => {
    const listed = own.slice(0, index < MOST_DESCRIBED ? MOST_LISTED : 1);
    const lines = listed.map(
      ({ line, kind, message }) =>
        `- line ${line}, ${kind}: ${message.replace(/\s+/g, ' ').slice(0, MESSAGE_LENGTH)}`,
    );
    const isModule = own.every(({ kind }) => kind === 'undocumented-api');
    return {
      file,
      title: isModule ? `Document the exports of ${file}` : `Repair the docs in ${file}`,
      description: [
        ...lines,
        ...(own.length > listed.length ? [`- and ${own.length - listed.length} more`] : []),
      ].join('\n'),
      acceptance: `\`steward docs scan\` finds nothing in ${file}. Only docs and doc comments have changed.`,
      priority: Math.min(...listed.map(({ kind }) => priorities[kind])),
    };
  });
}
