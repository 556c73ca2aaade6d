import type { Change } from '@steward/api/internal/git/v1/mirror';
import { shown } from '@steward/lfs';
import { scanCommits } from './history';
import type { Scanner } from './scanner';
import type { Taint } from './taint';

const LISTED = 50;

/** The ids of a change's hits, and a line for each that tells where it is and never what it is. */
export async function reportHits(
  scanner: Scanner,
  base: string,
  change: Change,
  { files, inMessage }: Taint,
) {
  // A candidate's ids mean nothing to a worker, so each hit is looked for in the commits that it made.
  const commits = await scanCommits(scanner, base, change.commit);
  const commitOf = (id: string) =>
    (commits.find(({ hits }) => hits.some((hit) => hit.id === id))?.id ?? change.commit).slice(0, 12);

  const hits = [
    ...[...files].flatMap(([path, { inContent, inName }]) => {
      const name = scanner.mask(shown(path)).replace(/\p{Cc}/gu, '?');
      return [
        ...inContent.map((match) => ({ ...match, path, place: match.line ? `${name}:${match.line}` : name })),
        ...inName.map((match) => ({ ...match, path, place: `the name of ${name}` })),
      ];
    }),
    ...inMessage.map((match) => ({ ...match, path: '', place: 'the message or the author' })),
  ].map(({ id, path, place, kind }) => ({
    id,
    group: `${path}\0${kind}`,
    line: `${place}, commit ${commitOf(id)}: ${kind}`,
  }));
  // A file of made-up keys must not crowd a real one out of the list, and an approval covers only what is listed.
  const seen = new Set<string>();
  const firsts = hits.filter(({ group }) => seen.size < seen.add(group).size).slice(0, LISTED);
  const groups = new Set(firsts.map(({ group }) => group));
  const lines = [...new Set([...firsts, ...hits].map(({ line }) => line))];
  const more = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
  return {
    secrets: [...new Set(hits.flatMap(({ id, group }) => (groups.has(group) ? id : [])))],
    refusal: [...lines.slice(0, LISTED), ...more].join('\n'),
  };
}
