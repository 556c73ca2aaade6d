import {
  describe,
  LEDGER,
  type Applied,
  type CleanupFinding,
  type CleanupReport,
  type Row,
} from '@steward/dead-code';
import { paint } from '../output/colour';
import { fields, lines, paragraphs, section, table } from '../output/layout';
import { count, oneLine } from '../output/text';

const MOST_AT_CHECKPOINT = 20;
const colours = { high: 'red', medium: 'yellow', low: 'dim' } as const;

function renderFinding(finding: CleanupFinding): string {
  const { id, kind, confidence, evidence } = finding;
  return `${id}  ${paint(colours[confidence], confidence.padEnd(6))}  ${kind}  ${oneLine(describe(finding))}\n    ${oneLine(evidence)}`;
}

export function renderReport(
  { files, coverage, findings, known, tools }: CleanupReport,
  isRecorded: boolean,
): string {
  const doubtful = findings.filter(({ confidence }) => confidence === 'low');
  const proposed = findings.filter(({ confidence }) => confidence !== 'low');
  const totals = [
    `${count(proposed.length, isRecorded ? 'new proposal' : 'proposal')} among ${count(files, 'file')}.`,
    doubtful.length > 0 && `${doubtful.length} more may be in use, and will not be proposed.`,
    known > 0 && `${known} left out, as ${LEDGER} has ${known === 1 ? 'it' : 'them'}.`,
    proposed.length > 0 &&
      (isRecorded
        ? 'Pick what goes with `steward cleanup apply <id>`.'
        : '--record adds them to the ledger.'),
  ];
  return lines(
    ...[...doubtful, ...proposed].map(renderFinding),
    ...tools.map(({ tool, outcome, detail }) =>
      paint('dim', oneLine(`${tool}: ${outcome}${detail ? `: ${detail}` : ''}`)),
    ),
    `Source files and assets: ${coverage.live} live, ${coverage.dead} dead, ${coverage.unchecked} unchecked.`,
    ...coverage.reasons.map((it) => oneLine(`  ${count(it.files.length, 'file')} unchecked: ${it.detail}`)),
    totals.filter(Boolean).join(' '),
  );
}

export function renderRows(rows: Row[]): string {
  return table(
    rows,
    {
      ID: (it) => it.id,
      STATE: (it) => it.state,
      CONFIDENCE: (it) => it.confidence,
      PATH: (it) => it.path,
      SYMBOL: (it) => it.symbol,
      REASON: (it) => it.reason,
    },
    'No rows. `steward cleanup scan --record` adds them.',
  );
}

export function renderRow({ id, path, symbol, confidence, evidence, state, reason }: Row): string {
  return fields({
    Id: id,
    Path: path,
    Symbol: symbol,
    Confidence: confidence,
    Evidence: evidence,
    State: state,
    Reason: reason,
  });
}

export function renderOpenRows(rows: Row[]): string {
  const shown = rows.slice(0, MOST_AT_CHECKPOINT);
  return lines(
    `Steward: ${count(rows.length, 'open row')} of dead code in ${LEDGER}:`,
    ...shown.map((row) =>
      oneLine(`- ${row.id} ${describe(row)} (${row.confidence}, ${row.state})`).slice(0, 300),
    ),
    rows.length > shown.length && `- and ${rows.length - shown.length} more: \`steward cleanup list\``,
  );
}

export function renderCheckpoint(rows: Row[]): string {
  if (rows.length === 0) return '';
  return lines(
    renderOpenRows(rows),
    'Remove them now, separately or not at all? After this commit: `steward cleanup apply <id>`, `defer <id>` or `keep <id> --reason <why>`.',
  );
}

export function renderApplied({ outcome, commit, rows, checks, failure, stashed }: Applied): string {
  const blamed = rows.filter(({ state }) => state === 'wont-fix').map(({ id }) => id);
  const summaries = {
    applied: lines(
      `Removed ${rows.map(describe).join(', ')} in commit ${commit?.slice(0, 10) ?? ''}.`,
      checks.length === 0 &&
        'No type check, lint, build or test was found, so none was run. --verify names one.',
    ),
    check_failed: `A check failed, so everything was put back. Now wont-fix: ${blamed.join(', ')}.`,
    already_failing:
      'A check fails without the removal too, so everything was put back and no row has changed. Repair it, or use --verify.',
    interrupted: 'Interrupted. Everything was put back.',
  };
  return paragraphs(
    failure && section(failure.command, failure.output),
    summaries[outcome],
    stashed.length > 0 && `Other files changed meanwhile, and are in \`git stash\`: ${stashed.join(', ')}.`,
  );
}
