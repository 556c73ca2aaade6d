import { readFileSync } from 'node:fs';

export interface Build {
  version: string;
  /** A hash of the built programs. */
  id: string;
}

/** Only for the built programs, which lie in `dist`. */
export function thisBuild(): Build {
  return JSON.parse(readFileSync(new URL('./build.json', import.meta.url), 'utf8')) as Build;
}

/** What `other` is beside `own`. A release is newer than its own prereleases. */
export function compareBuilds(other: Build, own: Build): 'same' | 'rebuilt' | 'older' | 'newer' {
  const [[release = '', ...early], [ownRelease = '', ...ownEarly]] = [
    other.version.split('-'),
    own.version.split('-'),
  ];
  const compare = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });
  const order =
    compare(release, ownRelease) ||
    Math.sign(ownEarly.length) - Math.sign(early.length) ||
    compare(early.join(), ownEarly.join());
  if (order !== 0) return order < 0 ? 'older' : 'newer';
  return other.id === own.id ? 'same' : 'rebuilt';
}
