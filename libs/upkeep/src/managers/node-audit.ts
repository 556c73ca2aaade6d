import { readdir, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { inScratch, run } from '../tools';
import type { Advisory, Package, Severity } from './manager';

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

const NOT_SETTINGS = /^(node_modules|\.git|npm-shrinkwrap\.json|pnpm-lock\..*)$/;

function toAdvisory(name: string, id: number, range: string, { title, url, severity }: Entry): Advisory {
  const text = `${title} (${range}) ${url}`;
  return { name, id: String(id), order: id, severity: severity === 'info' ? 'low' : severity, text };
}

/** Each package is a direct dependency, under an alias, since one may come in several versions. */
function npmFiles(packages: Package[]) {
  const dependencies = Object.fromEntries(
    packages.map((it, at) => [`p${at}`, `npm:${it.name}@${it.version}`]),
  );
  const installed = packages.map(
    ({ name, version }, at) => [`node_modules/p${at}`, { name, version }] as const,
  );
  const lock = { lockfileVersion: 3, packages: { '': { dependencies }, ...Object.fromEntries(installed) } };
  return { 'package.json': { dependencies }, 'package-lock.json': lock };
}

/** pnpm sends one version of a package for each project, so further versions go into further projects. */
function pnpmFiles(packages: Package[], lockfileVersion: string) {
  const importers: Record<string, { dependencies: Record<string, object> }> = {};
  const counts = new Map<string, number>();
  for (const { name, version } of packages) {
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    const { dependencies } = (importers[count > 0 ? `.${count}` : '.'] ??= { dependencies: {} });
    dependencies[name] = { specifier: version, version };
  }
  const prefix = parseFloat(lockfileVersion) < 7 ? '/' : '';
  const each = (value: object) =>
    Object.fromEntries(packages.map(({ name, version }) => [`${prefix}${name}@${version}`, value]));
  const lock = { lockfileVersion, importers, packages: each({ resolution: { integrity: '' } }) };
  return { 'pnpm-lock.yaml': prefix ? lock : { ...lock, snapshots: each({}) } };
}

/**
 * Asks the project's own registry. The tools send it every name in the lockfile, so they run in a folder with links to
 * the project's settings, and a lockfile of only these packages.
 */
export async function auditWith(
  lockfile: string,
  tool: string,
  format: string,
  wanted: Package[],
): Promise<Advisory[]> {
  if (wanted.length === 0) return [];
  const [folder, isPnpm] = [dirname(lockfile), basename(lockfile) === 'pnpm-lock.yaml'];
  const packages = [...new Map(wanted.map((it) => [`${it.name}@${it.version}`, it])).values()];
  const files = isPnpm ? pnpmFiles(packages, format) : npmFiles(packages);
  // Both tools exit with 1 for a finding and for a failure, so the report decides.
  const isAnswer = (output: string) =>
    /^\s*\{/.test(output) && /"totalDependencies"|"auditReportVersion"/.test(output);
  const flags = isPnpm
    ? '--audit-level low'
    : '--package-lock --include dev --include optional --include peer';
  const report = await inScratch(async (scratch): Promise<unknown> => {
    for (const [name, content] of Object.entries(files))
      await writeFile(join(scratch, name), JSON.stringify(content));
    for (const name of await readdir(folder))
      if (!Object.hasOwn(files, name) && !NOT_SETTINGS.test(name))
        await symlink(join(folder, name), join(scratch, name));
    return JSON.parse(await run(scratch, `${tool} audit --json ${flags}`, [], { isAnswer }));
  });
  if (isPnpm)
    return Object.values((report as PnpmReport).advisories).map((it) =>
      toAdvisory(it.module_name, it.id, it.vulnerable_versions, it),
    );
  return Object.values((report as NpmReport).vulnerabilities).flatMap(({ via, fixAvailable: fix }) => {
    const wayOut = typeof fix === 'object' ? `${fix.version} is not affected` : 'no fix is known';
    return via.flatMap((it) =>
      typeof it === 'string' ? [] : toAdvisory(it.name, it.source, `${it.range}; ${wayOut}`, it),
    );
  });
}
