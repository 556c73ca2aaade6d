import { untrusted } from '@steward/prompts';
import { forEachManager, type Coverage, type Scope } from './discover';
import type { Advisory, Severity } from './managers/manager';
import { askOsv, SEVERITIES } from './osv';

export interface Vulnerable {
  ecosystem: string;
  name: string;
  files: string[];
  /** Of the gravest advisory. Unset if none is rated. */
  severity?: Severity;
  /** The advisories' ids, the newest first. */
  ids: string[];
  /** The advisories as Markdown, marked as untrusted for an agent that reads it. */
  report: string;
}

const REPORT_LENGTH = 12_000;

/** Finds the packages with an advisory of at least `level`. One that nobody has rated always counts. */
export async function auditDependencies(
  scope: Scope,
  { level, osvUrl }: { level: Severity; osvUrl: string },
): Promise<Coverage & { vulnerable: Vulnerable[] }> {
  const found: (Advisory & { ecosystem: string; file: string })[] = [];
  const coverage = await forEachManager(scope, async (manager, file) => {
    const { ecosystem } = manager;
    async function fromOsv() {
      // A crate of another registry is not the one that crates.io has under its name.
      const known = (await manager.read()).filter(({ registry }) => ecosystem !== 'crates.io' || !registry);
      return askOsv(osvUrl, ecosystem, known);
    }
    for (const advisory of await (manager.audit ?? fromOsv)()) found.push({ ...advisory, ecosystem, file });
  });

  const below = SEVERITIES.slice(0, SEVERITIES.indexOf(level));
  const grave = found.filter(({ severity }) => !severity || !below.includes(severity));
  grave.sort((a, b) => b.order - a.order || a.id.localeCompare(b.id));
  const vulnerable = grave.flatMap((first) => {
    const { ecosystem, name } = first;
    const own = grave.filter((it) => it.ecosystem === ecosystem && it.name === name);
    if (own[0] !== first) return [];
    const distinct = (of: (it: typeof first) => string) => [...new Set(own.map(of))];
    const lines = own
      .filter((it, index) => own.findIndex(({ id }) => id === it.id) === index)
      .map(({ severity = 'not rated', text }) => `- ${severity}: ${text.replace(/\s+/g, ' ')}`);
    return {
      ecosystem,
      name,
      files: distinct(({ file }) => file),
      severity: SEVERITIES.findLast((it) => own.some(({ severity }) => severity === it)),
      ids: distinct(({ id }) => id.replace(/[^\w.:-]/g, '').slice(0, 60)),
      report: untrusted('What the advisories say', lines.join('\n'), REPORT_LENGTH),
    };
  });
  return { ...coverage, vulnerable };
}
