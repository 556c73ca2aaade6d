import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { entriesIn } from '@steward/secret-scan';
import type { Cipher } from '@steward/service';
import { gitPathOf, sandboxOf, unlessEmpty, type ProjectRecord } from '../projects/project';
import { unseal, type Purpose, type Sealed } from './vault';

// Masking values such as "true" or "3000" would make output unreadable.
const SHORTEST_MASKED = 8;
const digests = new WeakMap<ProjectRecord, string>();

const isFor = (purpose: Purpose, item: Sealed) => item.kind !== 'secret' || item.purposes.includes(purpose);

export function gateDigest(project: ProjectRecord): string {
  let digest = digests.get(project);
  if (!digest) {
    const { test, setup, testTimeoutMs, exclusiveGate, forgeGate, strategy, commitTemplate } =
      project.settings;
    const { sandbox, ...allowed } = sandboxOf(project.settings);
    const given = project.sealed.filter((item) => isFor('gate', item)).map(({ value }) => value);
    const inputs = JSON.stringify([
      test,
      setup,
      testTimeoutMs,
      exclusiveGate,
      given,
      ...(sandbox ? [allowed] : []),
      ...(forgeGate ? ['forge'] : []),
      // A gate may check the commits' messages.
      ...(strategy === 'squash' ? [] : [strategy]),
      ...(commitTemplate ? [commitTemplate] : []),
    ]);
    digests.set(project, (digest = createHash('sha256').update(inputs).digest('hex').slice(0, 32)));
  }
  return digest;
}

export function runSettings(
  cipher: Cipher,
  project: ProjectRecord,
  purpose: Purpose,
  untrusted = false,
): GetRunSettingsResponse {
  const env = new Map<string, string>();
  const files = new Map<string, Buffer>();
  const masked: string[][] = [];
  // Sorted by kind, so a secret replaces a variable of its name.
  for (const item of project.sealed) {
    // No run is given these, so a runner has nothing to mask and must not learn them.
    if (!(['gate', 'agent', 'playbook'] as const).some((some) => isFor(some, item))) continue;
    const value = unseal(cipher, project, item);
    // A variable may be a secret too, as the masking below supposes.
    const isGiven = !untrusted && isFor(purpose, item);
    if (isGiven && item.kind === 'copy') files.set(item.name, value);
    else if (isGiven) env.set(item.name, value.toString());

    const values = item.kind === 'copy' ? entriesIn(value).map((entry) => entry.value) : [value.toString()];
    masked.push(item.kind === 'secret' ? values : values.filter(({ length }) => length >= SHORTEST_MASKED));
  }
  const { setup, test, testTimeoutMs, exclusiveGate, forgeGate = false } = project.settings;
  return {
    gitPath: gitPathOf(project),
    setup,
    test,
    testTimeoutMs,
    retest: unlessEmpty(project.settings.retest),
    testReport: unlessEmpty(project.settings.testReport),
    exclusiveGate,
    ...sandboxOf(project.settings),
    ...(untrusted && { sandbox: true, allowWrite: [] }),
    untrusted,
    forgeGate,
    localPaths: [project.origin.replace(/^file:\/\//, ''), project.path ?? ''].filter((path) =>
      isAbsolute(path),
    ),
    env: Object.fromEntries(env),
    files: Object.fromEntries(files),
    masked: [...new Set(masked.flat())],
    gateDigest: gateDigest(project),
  };
}
