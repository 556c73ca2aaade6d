import type { Match } from '@steward/secret-scan';
import type { Scanner } from './scanner';

const MOST_FILES = 200;
const RECENT_AUTHORS = 200;
// A search for a value's bytes would miss these where they are saved as UTF-16.
const template = /\.(example|sample|template|dist|defaults?)(\.\w+)?$/i;

/** Leaves out the matches that one of these objects has too. */
export async function notIn(scanner: Scanner, objects: string[], matches: Match[]): Promise<Match[]> {
  if (matches.length === 0) return [];
  return without(
    matches,
    [...(await scanner.inObjects(objects)).values()].flatMap((found) => found ?? []),
  );
}

/** Leaves out the matches that one of these commits has too: in a file, in a file's name or as an author. */
export async function notHeldBy(scanner: Scanner, commits: string[], matches: Match[]): Promise<Match[]> {
  const { mirror } = scanner;
  let rest = matches;
  for (const commit of commits) {
    const probes = rest.flatMap(({ probe }) => probe ?? []);
    if (probes.length === 0) break;
    const [grep, listing, authors] = await Promise.all([
      mirror.git(['grep', '-l', '-z', '-a', '-F', '-f', '-', commit], {
        input: `${probes.join('\n')}\n`,
        accept: [1],
      }),
      mirror.git(['ls-tree', '-r', '-z', commit]),
      mirror.git(['log', `-${RECENT_AUTHORS}`, '--format=%an <%ae>%n%cn <%ce>', commit]),
    ]);
    const named = new Set(grep.stdout.split('\0').map((entry) => entry.slice(commit.length + 1)));
    const files = [...listing.stdout.matchAll(/\d+ blob (\w+)\t([^\0]*)\0/g)];
    const likely = files.flatMap(([, id = '', path = '']) =>
      named.has(path) || template.test(path) ? id : [],
    );
    const words = Buffer.from([...files.map(([, , path]) => path), authors.stdout].join('\n'));
    rest = await notIn(scanner, likely.slice(0, MOST_FILES), without(rest, await scanner.find(words)));
  }
  return rest;
}

function without(matches: Match[], others: Match[]): Match[] {
  const ids = new Set(others.map(({ id }) => id));
  return matches.filter(({ id }) => !ids.has(id));
}
