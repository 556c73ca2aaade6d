import { describe, LEDGER, type CleanupFinding, type CleanupReport } from '@steward/dead-code';
import { lines } from '../../output/layout';
import { count, oneLine, plain } from '../../output/text';

const MOST_LISTED = 15;

export const ANNOUNCEMENT = 'STEWARD MODE ACTIVE';

export const RULES = `${ANNOUNCEMENT}

A program scans for dead code after each turn that changes files, and keeps what it finds in ${LEDGER}. You need not look for dead code yourself.

- Before you edit a file that may be unused, \`steward cleanup scan --no-tools --changed <file>\` says whether anything reaches it. An edit to a dead file does not do the task: look for its live twin.
- When Steward reports findings, pass them on briefly. Otherwise do not speak of dead code, of the ledger or of Steward.
- Remove nothing that the user has not picked. Then use \`steward cleanup apply <id>...\`, which runs the checks and commits.
- \`steward cleanup defer <id>\` puts a row off, and \`steward cleanup keep <id> --reason "<why>"\` keeps its code for good.
- Name a tool such as knip as evidence only where the scan does, and never install one for this.
- "stop steward" silences all of this for the session.`;

export const STOPPED = 'Steward is silent for the rest of this session. "start steward" brings it back.';

export const QUESTION =
  'This is the commit checkpoint, and the command goes ahead. Show the user these rows, and ask whether to remove them now (`steward cleanup apply <id>...`), separately (`steward cleanup defer <id>`) or not at all (`steward cleanup keep <id> --reason "<why>"`). Do none of these until they answer.';

export const PASS_ON =
  'Tell the user of these in a few lines. If a file that you edited is dead, your edit has no effect: say so, and make it in the live code if the task needs it. Remove nothing unless the user picks it.';

/** Why the scan has nothing to say of these files, for each language that it did not examine. */
function passedOver({ coverage }: CleanupReport, changed: string[]) {
  const reasons = coverage.reasons.filter(
    ({ reason, files }) => reason === 'language' && files.some((path) => changed.includes(path)),
  );
  const isAll = changed.every((path) => reasons.some(({ files }) => files.includes(path)));
  return { sentences: reasons.map(({ detail }) => detail), isAll };
}

export function nothingNew(report: CleanupReport, changed: string[]): string {
  const { sentences, isAll } = passedOver(report, changed);
  if (sentences.length === 0) return 'Steward: no new dead code.';
  return ['Steward:', ...sentences, ...(isAll ? [] : ['The other files have no new dead code.'])].join(' ');
}

export function newFindings(report: CleanupReport, findings: CleanupFinding[], changed: string[]): string {
  const isEdited = ({ path, symbol }: CleanupFinding) => symbol === undefined && changed.includes(path);
  const shown = [...findings].sort((a, b) => Number(isEdited(b)) - Number(isEdited(a))).slice(0, MOST_LISTED);
  return lines(
    `Steward has ${count(findings.length, 'finding')} for this turn, recorded in ${LEDGER}:`,
    ...shown.map((it) =>
      oneLine(
        plain(
          `- ${it.id} ${describe(it)} (${it.confidence}${isEdited(it) ? ', changed in this turn' : ''}): ${it.evidence}`,
        ),
      ).slice(0, 500),
    ),
    findings.length > shown.length &&
      `- and ${findings.length - shown.length} more: \`steward cleanup list\``,
    ...passedOver(report, changed).sentences,
  );
}
