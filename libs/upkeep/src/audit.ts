import { untrusted } from '@steward/prompts';
import { forEachManager, type Coverage, type Scope } from './discover';
import type { Advisory, Package, Severity } from './managers/manager';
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

interface AuditOptions {
  level: Severity;
  osvUrl: string;
  /** The project's other indexes only mirror the public ones, so their packages may be asked about too. */
  sendAllNames?: boolean;
}

const REPORT_LENGTH = 12_000;
const MOST_NAMED = 20;

/** A service of the user's own may learn of a mirror's packages. npm's are not asked about there. */
export function mayAskAbout(ecosystem: string, { osvUrl, sendAllNames }: Omit<AuditOptions, 'level'>) {
  const isChosen =
    sendAllNames === true || (ecosystem !== 'npm' && URL.parse(osvUrl)?.hostname !== 'api.osv.dev');
  return ({ isPrivate, mayBeMirrored }: Package) => !isPrivate || (mayBeMirrored === true && isChosen);
}

/** Finds the packages with an advisory of at least `level`. One that nobody has rated always counts. */
export async function auditDependencies(
  scope: Scope,
  { level, ...options }: AuditOptions,
): Promise<Coverage & { vulnerable: Vulnerable[] }> {
  const found: (Advisory & { ecosystem: string; file: string })[] = [];
  const withheld: string[] = [];
  const coverage = await forEachManager(scope, async (manager, file) => {
    const { ecosystem, audit } = manager;
    const [all, mayAsk] = [await (audit ? audit.list() : manager.read()), mayAskAbout(ecosystem, options)];
    const [asked, left] = [all.filter(mayAsk), all.filter((it) => !mayAsk(it))];
    if (asked.length === 0 && left.some(({ mayBeMirrored }) => mayBeMirrored))
      throw new Error(
        `its packages come from another index than ${ecosystem}, so their names may be private. If a public service may learn them, give --send-all-names, or the playbook's SEND_ALL_NAMES the value yes.`,
      );
    const names = [...new Set(left.map(({ name }) => name))];
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    if (names.length > 0)
      withheld.push(`${file} (${names.slice(0, MOST_NAMED).join(' ')}${more}: may be private)`);
    for (const advisory of await (audit ? audit.ask(asked) : askOsv(options.osvUrl, ecosystem, asked)))
      found.push({ ...advisory, ecosystem, file });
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
  return { ...coverage, unchecked: [...coverage.unchecked, ...withheld], vulnerable };
}
