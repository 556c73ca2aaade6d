import { lockfileFormat } from '@steward/package-files';
import { readText } from '../tools';
import type { Level } from '../versions';

export type Severity = 'low' | 'moderate' | 'high' | 'critical';

/** One version of a package from a registry. */
export interface Package {
  name: string;
  version: string;
  /** A manifest of the project asks for it. */
  isDirect: boolean;
  /** No file names this version in a way that could be updated. */
  isUnmanaged?: boolean;
  /** Its index, where that is recorded. */
  registry?: string;
  /** It may not be the package that the ecosystem's public registry has under this name. */
  isPrivate?: boolean;
  /** It counts as private only for its index, which may be a mirror of the public one. */
  mayBeMirrored?: boolean;
}

export interface Advisory {
  name: string;
  id: string;
  /** Unset if nobody has rated it. */
  severity?: Severity;
  /** Of the advisories of one package, the highest is the newest. */
  order: number;
  /** The advisory's own words, on one line. */
  text: string;
}

/** The dependencies that one lockfile, or one folder's requirements, decide. Paths are absolute. */
export interface Manager {
  /** As OSV names it. */
  ecosystem: 'npm' | 'PyPI' | 'crates.io';
  /** The files that it reads, and `move` may write. */
  files: string[];
  read(): Promise<Package[]>;
  /** The newest release of each, from the registry itself. */
  latest(packages: Package[]): Promise<string[]>;
  /** Has the tool update these. It may move some too far, which the caller checks. */
  move(packages: Package[], level: Level): Promise<void>;
  /** The packages that need these, each as `name@version`, where the lockfile says so. */
  dependants?: (ids: string[]) => Promise<string[]>;
  /** Throws if an update would look a private package up in a public registry. */
  checkSources?: () => Promise<void>;
  /** Without it, OSV is asked about what `read` gives. `ask` names no package but those that it is given. */
  audit?: { list(): Promise<Package[]>; ask(packages: Package[]): Promise<Advisory[]> };
}

export async function dependantsIn(lockfile: string, ids: string[]): Promise<string[]> {
  const { choices } = lockfileFormat(lockfile).read(await readText(lockfile));
  return choices.flatMap(({ by, name, version }) =>
    ids.includes(`${name}@${version}`) ? by.replace(' ', '@') : [],
  );
}
