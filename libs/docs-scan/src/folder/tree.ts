import { readdirSync, readFileSync, realpathSync, statSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { attempt, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import { decode } from '@steward/text';
import { type Folder } from './folder';

/** `outside` is reached by `..` or by a symbolic link. `unknown` is in a submodule that is not checked out. */
export type Entry = 'file' | 'folder' | 'outside' | 'unknown' | undefined;

const MOST_BYTES = 2 ** 21;

/** What two names have in common if they differ only in letter case and punctuation. 1.10 is not 11.0. */
export const essenceOf = (name: string): string =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/(?<=\d)[^\p{L}\p{N}]{1,3}(?=\d)/gu, '\0')
    .replace(/[^\p{L}\p{N}\0]/gu, '');

/** In a file's name, a leading dot, `+` and `#` are more than punctuation. */
const fileEssenceOf = (name: string) =>
  essenceOf(name.replace(/^\.|[+#]/g, (mark) => `x${mark.charCodeAt(0)}x`));

/** The files as they are on disk, by their exact names on any file system. */
export class Tree {
  readonly #listings = new Map<string, Map<string, Dirent>>();
  readonly #entries = new Map<string, Entry | null>([['', 'folder']]);

  constructor(private readonly folder: Folder) {}

  at(path: string): Entry {
    let entry = this.#entries.get(path);
    if (entry === undefined) this.#entries.set(path, (entry = this.#look(path) ?? null));
    return entry ?? undefined;
  }

  names(folder: string): string[] {
    return this.at(folder) === 'folder' ? [...this.#list(folder).keys()] : [];
  }

  /** Git keeps no empty folder, so one is no more than a folder that is not there. */
  isFilled(folder: string): boolean {
    return this.at(folder) === 'folder' && this.#list(folder).size > 0;
  }

  isLink(path: string): boolean {
    return this.#list(parentOf(path)).get(nameOf(path))?.isSymbolicLink() ?? false;
  }

  /** A small file's text, such as a configuration's. */
  read(path: string): string | undefined {
    const full = join(this.folder.root, path);
    if (this.at(path) !== 'file') return undefined;
    return attempt(() => (statSync(full).size > MOST_BYTES ? undefined : decode(readFileSync(full))));
  }

  /** The one path that differs from this in nothing but letter case and punctuation. */
  lookalike(path: string): string | undefined {
    let found = '';
    for (const name of path.split('/')) {
      const names = this.names(found);
      const essence = fileEssenceOf(name);
      const alike = names.includes(name)
        ? [name]
        : names.filter((other) => essence && fileEssenceOf(other) === essence);
      if (alike.length !== 1) return undefined;
      found = pathOf(found, ...alike);
    }
    return found;
  }

  #look(path: string): Entry {
    if (isWithin('..', path)) return 'outside';
    if (path.length > 4096) return undefined;
    const { root, submodules } = this.folder;
    const parent = parentOf(path);
    const above = this.at(parent);
    if (above !== 'folder') return above === 'file' ? undefined : above;
    const [listing, name] = [this.#list(parent), nameOf(path)];
    const entry = listing.get(name) ?? listing.get(name.normalize('NFC'));
    if (!entry || name === '.git')
      return listing.size === 0 && submodules.includes(parent) ? 'unknown' : undefined;
    if (!entry.isSymbolicLink()) return kindOf(entry);
    const real = attempt(() => realpathSync(join(root, path)));
    if (real === undefined) return undefined;
    return isWithin(root, real) ? kindOf(statSync(real)) : 'outside';
  }

  #list(folder: string): Map<string, Dirent> {
    let listing = this.#listings.get(folder);
    if (!listing) {
      const entries =
        attempt(() => readdirSync(`${this.folder.root}/${folder}`, { withFileTypes: true })) ?? [];
      this.#listings.set(
        folder,
        (listing = new Map(entries.map((entry) => [entry.name.normalize('NFC'), entry]))),
      );
    }
    return listing;
  }
}

function kindOf(entry: Pick<Dirent, 'isFile' | 'isDirectory'>): Entry {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : undefined;
}
