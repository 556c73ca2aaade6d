import { requirementName } from '@steward/package-files';
import { parse } from 'smol-toml';
import { editFile, readText, saveFiles } from '../tools';
import { boundsOf, compare, type Level } from '../versions';
import type { Package } from './manager';

type Groups = Record<string, unknown[]>;
interface Pyproject {
  project?: { dependencies?: string[]; 'optional-dependencies'?: Groups };
  'dependency-groups'?: Groups;
  tool?: Partial<Record<'uv' | 'poetry' | 'pdm', { 'dev-dependencies'?: unknown }>>;
}

/** `name[extra]==1.2.3`, at the start of a line or of a string. */
export const PIN =
  /(?<=^[ \t]*|["'])([A-Za-z0-9][\w.-]*)((?:\[[\w\s,.-]*\])?[ \t]*)==([ \t]*)(\d[\w.+!]*)(?![\w.+!*])/gm;

const SOURCES = /^(sources?|index|(extra-)?index-url|find-links)$/;

export const isOnPypi = (url = '') =>
  /^https:\/\/(pypi\.org|pypi\.python\.org|files\.pythonhosted\.org)(\/|$)/.test(url);

/**
 * What a `pyproject.toml` always needs, and all that it may need. The first is unset if it tells another tool where
 * packages come from, since pip would ask PyPI for them.
 */
export async function readPyproject(path: string): Promise<{ required?: string[]; all: string[] }> {
  const { project, tool, 'dependency-groups': groups } = parse(await readText(path)) as Pyproject;
  const lists = [
    project?.dependencies,
    tool?.uv?.['dev-dependencies'],
    ...Object.values({ ...groups }),
    ...Object.values({ ...project?.['optional-dependencies'] }),
  ];
  const hasSources = Object.keys({ ...tool?.uv, ...tool?.poetry, ...tool?.pdm }).some((key) =>
    SOURCES.test(key),
  );
  return {
    required: hasSources ? undefined : project?.dependencies,
    all: lists.flat().filter((it) => typeof it === 'string'),
  };
}

/** Turns the packages' `==` pins into ranges, has the tool choose, and pins what it chose. */
export async function repin(
  files: string[],
  packages: Package[],
  level: Level,
  choose: () => Promise<Pick<Package, 'name' | 'version'>[]>,
): Promise<void> {
  async function replacePins(replace: (name: string, version: string, gap: string) => string) {
    const edit = (pin: string, written: string, extras: string, gap: string, version: string) => {
      const name = requirementName(written);
      const isMeant = packages.some((it) => it.name === name && compare(it.version, version) === 0);
      return isMeant ? written + extras + replace(name, version, gap) : pin;
    };
    for (const file of files) await editFile(file, (text) => text.replace(PIN, edit));
  }

  const restore = await saveFiles(files);
  await replacePins((_, version) => boundsOf(version, level).join(','));
  const chosen = await choose();
  await restore();
  await replacePins((name, version, gap) => {
    // Where several files share a pin, the lowest choice suits them all.
    const [lowest = version] = chosen
      .flatMap((it) => (it.name === name && compare(it.version, version) >= 0 ? it.version : []))
      .sort(compare);
    return `==${gap}${compare(lowest, version) > 0 ? lowest : version}`;
  });
}
