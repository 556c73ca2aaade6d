import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lockfileFormat, viaCorepack } from '@steward/package-files';
import { parse as parseYaml } from 'yaml';
import { askEach, editFile, escapeRegExp, inScratch, readText, run, saveFiles } from '../tools';
import { boundsOf, isRelease } from '../versions';
import { dependantsIn, type Manager } from './manager';
import { auditWith } from './node-audit';
import { isVersion, packagesIn, readRegistries, refusePublicLookups } from './node-sources';

type Specs = Record<string, string> | undefined;
type Manifest = Partial<Record<(typeof NEEDS)[number], Specs>>;

/** A dependency as a manifest or a pnpm catalog asks for it, and the version that it got. */
interface Need {
  file: string;
  by: string;
  name: string;
  spec: string;
  version: string;
}

const NEEDS = ['dependencies', 'devDependencies', 'optionalDependencies'] as const;
const ROOT = 'the project';
const EXACT = /^=?\d+\.\d+\.\d+$/;
/** npm records such a package with its version, and an update would take whatever its branch or file now holds. */
const FROM_GIT_OR_FILE = /^(git|file:)/;

/** npm or pnpm, with their workspaces. */
export async function nodeManager(lockfile: string): Promise<Manager> {
  const [folder, format] = [dirname(lockfile), lockfileFormat(lockfile)];
  const isPnpm = basename(lockfile) === 'pnpm-lock.yaml';
  const tool = isPnpm ? viaCorepack('pnpm') : 'npm';
  const registries = await readRegistries(folder, tool, isPnpm);
  if (!existsSync(lockfile)) await run(folder, format.command('{}'));
  const original = await readText(lockfile);
  const readLock = async () => format.read(await readText(lockfile));
  const workspace = join(folder, 'pnpm-workspace.yaml');
  const manifestOf = (by: string) => join(folder, by === ROOT ? '' : by, 'package.json');
  const members = [...new Set([ROOT, ...format.read(original).choices.map(({ by }) => by)])].filter((by) =>
    existsSync(manifestOf(by)),
  );
  const manifests = [...members.map(manifestOf), ...(existsSync(workspace) ? [workspace] : [])];

  async function readNeeds(): Promise<Need[]> {
    const { choices, pins } = await readLock();
    const { catalog, catalogs } = ((existsSync(workspace) && parseYaml(await readText(workspace))) || {}) as {
      catalog?: Specs;
      catalogs?: Record<string, Specs>;
    };
    const needs: Need[] = [];
    for (const by of members) {
      const manifest = JSON.parse(await readText(manifestOf(by))) as Manifest;
      for (const [name, given] of NEEDS.flatMap((kind) => Object.entries(manifest[kind] ?? {}))) {
        const list = /^catalog:(.*)/.exec(given)?.[1];
        const spec = list === undefined ? given : String((catalogs?.[list || 'default'] ?? catalog)?.[name]);
        // The first format of npm's lockfile does not say what the project itself has chosen.
        const { version = '' } =
          choices.find((it) => it.by === by && it.name === name) ?? pins.find((it) => it.name === name) ?? {};
        const file = list === undefined ? manifestOf(by) : workspace;
        if (isVersion(version) && !/[:/]/.test(spec)) needs.push({ file, by, name, spec, version });
      }
    }
    return needs;
  }

  const list = async () => packagesIn(await readLock(), registries);
  let isCacheFresh = false;

  return {
    ecosystem: 'npm',
    files: [lockfile, ...manifests],

    async read() {
      const direct = (await readNeeds()).map(({ name, version }) => ({ name, version, isDirect: true }));
      const pins = (await readLock()).pins.filter(({ version }) => isVersion(version));
      return [...direct, ...pins.map(({ name, version }) => ({ name, version, isDirect: false }))];
    },

    // With its own cache, npm answers from that when the registry cannot be reached.
    latest: (packages) =>
      inScratch((cache) =>
        askEach(packages, async ({ name }) => {
          const env = { npm_config_cache: cache };
          return (
            await run(folder, `${tool} view --json=false --`, [name, 'dist-tags.latest'], { env })
          ).trim();
        }),
      ),

    // The tools cannot be given a ceiling, so the manifests have one for the time being.
    async move(packages, level) {
      const foreign = (await readLock()).pins.filter(({ source }) => FROM_GIT_OR_FILE.test(source));
      const names = [...new Set(packages.map(({ name }) => name))].filter(
        (name) => !foreign.some((it) => it.name === name),
      );
      const needs = (await readNeeds()).filter((it) => names.includes(it.name) && isRelease(it.version));
      const restore = await saveFiles(manifests);
      const env = isPnpm ? undefined : { npm_config_lockfile_version: format.read(original).format };
      for (const need of needs.filter(({ spec }) => !spec.includes(' - '))) {
        const ranges = EXACT.test(need.spec) || /^[a-z]{2}/.test(need.spec) ? [''] : need.spec.split('||');
        const bounded = ranges.map((range) => [range, ...boundsOf(need.version, level)].join(' ').trim());
        await rewrite(need, () => JSON.stringify(bounded.join(' || ')));
      }
      const flags = isPnpm
        ? '--recursive --lockfile-only --no-save'
        : '--package-lock-only --package-lock --no-audit --no-fund';
      // The first try asks the registry about every package, and the others need not ask again.
      const cached = isCacheFresh ? '--prefer-offline' : '';
      if (names.length > 0)
        await run(folder, `${tool} update ${flags} ${cached} --ignore-scripts --`, names, { env });
      isCacheFresh ||= names.length > 0;
      const moved = await readNeeds();
      await restore();
      for (const need of needs.filter(({ spec }) => EXACT.test(spec))) {
        const { version } = moved.find(({ by, name }) => by === need.by && name === need.name) ?? need;
        await rewrite(need, (written) => written.replace(need.version, version));
      }
      // This takes the ceilings out of the lockfile. npm's has none if only indirect packages were named.
      if (isPnpm || needs.length > 0 || names.length === 0) await run(folder, format.command(original));
      await editFile(lockfile, (text) => format.restore?.(text, original) ?? text);
    },

    dependants: (ids) => dependantsIn(lockfile, ids),
    checkSources: async () => refusePublicLookups(await list(), registries),
    audit: { list, ask: (packages) => auditWith(lockfile, tool, format.read(original).format, packages) },
  };
}

/** Replaces a spec, with its quotes, in JSON or YAML, and leaves the file's layout alone. */
function rewrite({ file, name, spec }: Need, replace: (written: string) => string): Promise<void> {
  const key = `(?<=(?:^|[\\s{,])["']?${escapeRegExp(name)}["']?\\s*:\\s*)`;
  const value = new RegExp(`${key}(["']?)${escapeRegExp(spec)}\\1(?=[ \\t]*(?:[,}#]|$))`, 'gm');
  return editFile(file, (text) => text.replace(value, (written) => written && replace(written)));
}
