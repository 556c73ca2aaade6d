import { run } from '../tools';
import type { Advisory, Severity } from './manager';

interface Entry {
  title: string;
  url: string;
  severity: Severity | 'info';
}

interface NpmReport {
  vulnerabilities: Record<
    string,
    {
      fixAvailable: boolean | { name: string; version: string };
      /** A name stands for a vulnerable package that this one depends on. */
      via: (string | (Entry & { name: string; source: number; range: string }))[];
    }
  >;
}

interface PnpmReport {
  advisories: Record<string, Entry & { id: number; module_name: string; vulnerable_versions: string }>;
}

function toAdvisory(name: string, id: number, range: string, { title, url, severity }: Entry): Advisory {
  const text = `${title} (${range}) ${url}`;
  return { name, id: String(id), order: id, severity: severity === 'info' ? 'low' : severity, text };
}

/** Asks the project's own registry. Both tools exit with 1 for a finding and for a failure, so the report decides. */
export async function auditWith(folder: string, tool: string, isPnpm: boolean): Promise<Advisory[]> {
  const isAnswer = (output: string) =>
    /^\s*\{/.test(output) && /"totalDependencies"|"auditReportVersion"/.test(output);
  const flags = isPnpm
    ? '--audit-level low'
    : '--package-lock --include dev --include optional --include peer';
  const report: unknown = JSON.parse(await run(folder, `${tool} audit --json ${flags}`, [], { isAnswer }));
  if (isPnpm)
    return Object.values((report as PnpmReport).advisories).map((it) =>
      toAdvisory(it.module_name, it.id, it.vulnerable_versions, it),
    );
  return Object.values((report as NpmReport).vulnerabilities).flatMap(({ via, fixAvailable: fix }) => {
    const upgrade = typeof fix === 'object' ? `upgrading ${fix.name} to ${fix.version}` : '`npm audit fix`';
    const wayOut = fix ? `${upgrade} removes it` : 'no fix is known';
    return via.flatMap((it) =>
      typeof it === 'string' ? [] : toAdvisory(it.name, it.source, `${it.range}; ${wayOut}`, it),
    );
  });
}
