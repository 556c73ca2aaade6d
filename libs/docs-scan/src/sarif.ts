import { kinds, type DocsReport } from './report';
import { uncheckedCounts } from './summary';

const locationOf = (file: string, startLine = 1) => ({
  physicalLocation: {
    artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
    region: { startLine },
  },
});

/** SARIF 2.1.0, as code scanning services take it. */
export function toSarif(report: DocsReport): object {
  const { findings, unchecked, pages, links, leftOut } = report;
  const rules = Object.entries(kinds).map(([id, text]) => ({ id, shortDescription: { text } }));
  const toolExecutionNotifications = unchecked.map(({ code, file, line, target, reason }) => ({
    descriptor: { id: code },
    level: 'note',
    message: { text: target ? `${target}: ${reason}` : reason },
    locations: [locationOf(file, line)],
  }));
  const results = findings.map(({ kind, file, line, message }) => ({
    ruleId: kind,
    level: kind === 'format' || kind === 'undocumented-api' ? 'warning' : 'error',
    message: { text: message },
    locations: [locationOf(file, line)],
  }));
  return {
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'steward docs scan', rules } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
        results,
        properties: { pages, links, leftOut, unchecked: uncheckedCounts(report) },
      },
    ],
  };
}
