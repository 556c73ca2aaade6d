import {
  auditDependencies,
  findCommittedSecrets,
  stopTools,
  updateDependencies,
  type Coverage,
} from '@steward/upkeep';
import { runLean } from '../lean';
import { lines, paragraphs, table } from '../output/layout';
import { count, sanitize, shortCommit } from '../output/text';
import { defineUpkeep } from './define';

const listed = (label: string, paths: string[]) => paths.length > 0 && `${label}: ${paths.join(', ')}`;
const coverageOf = ({ checked, unchecked }: Coverage) =>
  lines(listed('Checked', checked), listed('Not checked', unchecked));

/** A step's report may shorten a long line. */
function shortList(items: string[]): string {
  const fitting = items.slice(0, 10).filter((_, at) => String(items.slice(0, at + 1)).length < 600);
  const shown = fitting.length > 0 ? fitting : [`${items[0]?.slice(0, 600)}…`];
  const more = items.length - shown.length;
  return shown.join(', ').replace(/\s+/g, ' ') + (more > 0 ? ` and ${more} more` : '');
}

runLean((program, output) => {
  const { update, audit, secrets } = defineUpkeep(program);

  /** With `--json` the report for people goes to standard error, so that a playbook's step can keep one and show the other. */
  function report<T extends { unchecked: string[] }>(value: T, render: (value: T) => string): void {
    output.print(value, render);
    if (output.json) process.stderr.write(`${render(sanitize(value))}\n`);
    const { unchecked } = sanitize(value);
    if (process.env.STEWARD_RUN_ID && unchecked.length > 0)
      process.stderr.write(`::summary::Not checked: ${shortList(unchecked)}.\n`);
  }

  for (const command of [update, audit])
    command.hook('preAction', () => void process.once('SIGINT', stopTools).once('SIGTERM', stopTools));

  update.action(async (folder, { ignore = [], level }) =>
    report(
      await updateDependencies({ folder, ignore }, level),
      ({ updated, outdated, notes, ...coverage }) => {
        const direct = updated.filter(({ isDirect }) => isDirect);
        return paragraphs(
          table(direct, {
            UPDATED: (it) => it.name,
            FROM: (it) => it.from,
            TO: (it) => it.to,
            IN: (it) => it.file,
          }),
          `Updated ${count(direct.length, 'direct package')} and ${count(updated.length - direct.length, 'other')}.`,
          table(outdated, {
            BEHIND: (it) => it.name,
            AT: (it) => it.version,
            LATEST: (it) => it.latest,
            CHANGE: (it) => it.change,
            IN: (it) => it.files.join(', '),
          }),
          lines(...notes),
          coverageOf(coverage),
        );
      },
    ),
  );

  audit.action(async (folder, { ignore = [], level, osvUrl, sendAllNames }) => {
    const result = await auditDependencies({ folder, ignore }, { level, osvUrl, sendAllNames });
    if (result.vulnerable.length > 0) output.answerNo();
    report(result, ({ vulnerable, ...coverage }) =>
      paragraphs(
        table(
          vulnerable,
          {
            PACKAGE: (it) => it.name,
            SEVERITY: (it) => it.severity ?? 'not rated',
            IN: (it) => it.files.join(', '),
            ADVISORIES: (it) => it.ids.join(', '),
          },
          `No package that was checked has an advisory of ${level} severity or more.`,
        ),
        coverageOf(coverage),
      ),
    );
  });

  secrets.action(async (folder, { ignore = [], history }) => {
    const result = await findCommittedSecrets({ folder, ignore }, { history });
    if (result.secrets.length > 0) output.answerNo();
    report(result, ({ secrets: found, blobs, unchecked }) =>
      paragraphs(
        table(found, {
          SECRET: (it) => it.kind,
          COMMIT: (it) => shortCommit(it.commit),
          FILE: (it) => it.path,
          NOW: (it) => it.places.join(', ') || 'only in the history',
        }),
        `Found ${count(found.length, 'secret')} in ${count(blobs, 'file version')}.`,
        listed('Not checked, as they are in Git LFS or over 100 MiB', unchecked),
      ),
    );
  });
});
