import type { ApprovalReason as Reason } from '@steward/api/internal/git/v1/mirror';
import type { ApprovalReason } from '@steward/api/task/v1/task';

const SUMMARISED = 3;

const sentences: Record<string, (path: string, name: string) => string> = {
  sent_back: (_, name) => `${name} sent an earlier commit back`,
  protected_path: (path) => `it changes a protected path: ${path}`,
  script_changed: (path, name) => `it changes ${name ? `"${name}" in ${path}` : path}, which the gate runs`,
  config_changed: (path, name) =>
    `it changes ${name ? `"${name}" in ${path}` : path}, which configures the gate`,
  workflow_changed: (path) => `it changes the CI workflow ${path}`,
  test_file_removed: (path) => `it deletes the test file ${path}`,
  test_removed: (path, name) => `it deletes the test "${name}" in ${path}, or hides it from the runner`,
  test_moved_away: (path, name) => `it moves tests from ${path} to ${name}, where the gate may not find them`,
  test_skipped: (path, name) => `it skips the test "${name}" in ${path}, or lets it fail`,
  test_cut_short: (path, name) => `it makes the test "${name}" in ${path} return before its assertions`,
  test_emptied: (path, name) => `it leaves the test "${name}" in ${path} with no assertion that can fail`,
  test_narrowed: (path, name) => `it takes assertions or cases out of the test "${name}" in ${path}`,
  tests_silenced: (path, name) => `it adds ${name} to ${path}, which keeps tests from running or failing`,
  unparsable: (path) => `it changes ${path}, which cannot be parsed, so its effect on the gate is unknown`,
  too_large: (path) => `it changes ${path}, which is beyond what the gate guard reads`,
};

function sentenceOf({ code, path, name = '' }: Reason): string {
  return sentences[code]?.(path, name) ?? `${code}: ${path}`;
}

/** What a person must see in a change, whatever `autoMerge` says. */
export function reasonsOf(merge: { approvalReasons?: Reason[]; sentBackBy?: string }): Reason[] {
  const { approvalReasons = [], sentBackBy: name } = merge;
  return name === undefined ? approvalReasons : [{ code: 'sent_back', path: '', name }, ...approvalReasons];
}

export function toApprovalReason(reason: Reason): ApprovalReason {
  return { ...reason, message: sentenceOf(reason) };
}

/** One line, for lists and for `mergeDetail`. */
export function summariseReasons(reasons: Reason[]): string {
  if (reasons.length === 0) return 'auto-merge is off';
  const more = reasons.length > SUMMARISED ? ['`steward task show` lists more reasons'] : [];
  return [...reasons.slice(0, SUMMARISED).map(sentenceOf), ...more].join('; ');
}
