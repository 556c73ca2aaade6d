import { conflict, mapSides, mergeMaps, pick, type Sides } from '../three-way';

interface Line {
  text: string;
  /** The verb of its directive, or of the block that it is in. */
  verb?: string;
  inBlock?: boolean;
  requirement?: Requirement;
}

interface Requirement {
  path: string;
  version: string;
  comment: string;
}

const INDIRECT = '// indirect';
/** Each new requirement costs a walk of the file. */
const MOST_LINES = 3000;
const isIndirect = ({ comment }: Requirement) => comment.startsWith(INDIRECT);

/**
 * Merges the requirements by module. Everything else is taken whole from the side that changed it, and the
 * requirements are edited into that side's text.
 */
export function mergeGoMod(texts: Sides<string>): string {
  const files = mapSides(texts, readLines);
  const rest = mapSides(files, (lines) =>
    lines.flatMap(({ text, verb }) =>
      verb === 'require' && !/^\s*\/\//.test(text) ? [] : text.trim() || [],
    ),
  );
  const lines = pick(rest) === rest.ours ? files.ours : files.theirs;
  const wanted = mergeMaps(mapSides(files, requirementsIn), mergeRequirement);

  const kept = lines.flatMap((line) => {
    if (!line.requirement) return line;
    const merged = wanted.get(line.requirement.path);
    // One that has become direct or indirect moves to the block for those.
    if (!merged || isIndirect(merged) !== isIndirect(line.requirement)) return [];
    wanted.delete(merged.path);
    const isSame = merged.version === line.requirement.version && merged.comment === line.requirement.comment;
    return isSame ? line : lineFor(merged, line.inBlock);
  });
  for (const requirement of wanted.values()) insert(kept, requirement);
  const text = `${kept.map((line) => line.text).join('\n')}\n`;
  return text
    .replace(/^require \(\n\)\n/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/\n+$/, '\n');
}

function mergeRequirement(sides: Sides<Requirement | undefined>): Requirement | undefined {
  const { ours, theirs } = sides;
  if (!ours || !theirs) return pick(sides);
  const comments = mapSides(sides, (it) => it?.comment);
  // What one side imports is direct, although the other needs it only indirectly.
  const isDirect = ours.comment + theirs.comment === INDIRECT;
  return {
    path: ours.path,
    version: pick(mapSides(sides, (it) => it?.version)) ?? ours.version,
    comment: pick(comments, () => (isDirect ? '' : conflict())) ?? '',
  };
}

function lineFor(requirement: Requirement, inBlock?: boolean): Line {
  const { path, version, comment } = requirement;
  const text = `${inBlock ? '\t' : 'require '}${path} ${version} ${comment}`.trimEnd();
  return { text, verb: 'require', inBlock, requirement };
}

/** Puts it where `go mod tidy` would: in order, among the others that are direct or indirect as it is. */
function insert(lines: Line[], added: Requirement): void {
  const all = lines.flatMap((line) => (line.requirement ? { line, ...line.requirement } : []));
  const like = all.filter((it) => isIndirect(it) === isIndirect(added));
  const before = like.findLast(({ path }) => path < added.path);
  const neighbour = before ?? like[0];
  if (!neighbour) {
    const first = isIndirect(added) ? -1 : lines.findIndex(({ verb }) => verb === 'require');
    if (first < 0) lines.push({ text: '' }, lineFor(added));
    else lines.splice(aboveComments(lines, first), 0, lineFor(added), { text: '' });
    return;
  }
  const at = lines.indexOf(neighbour.line);
  if (neighbour.line.inBlock) {
    lines.splice(before ? at + 1 : aboveComments(lines, at), 0, lineFor(added, true));
    return;
  }
  const pair = (before ? [neighbour, added] : [added, neighbour]).map((it) => lineFor(it, true));
  lines.splice(at, 1, { text: 'require (', verb: 'require' }, ...pair, { text: ')', verb: 'require' });
}

function aboveComments(lines: Line[], at: number): number {
  return lines.slice(0, at).findLastIndex(({ text }) => !/^\s*\/\//.test(text)) + 1;
}

function requirementsIn(lines: Line[]): Map<string, Requirement> {
  const all = lines.flatMap(({ requirement }) => requirement ?? []);
  const found = new Map(all.map((requirement) => [requirement.path, requirement]));
  return found.size === all.length ? found : conflict();
}

function readLines(file: string): Line[] {
  let block: string | undefined;
  const lines = file
    .trimEnd()
    .split('\n')
    .map((text): Line => {
      const [, code = '', comment = ''] = /^(.*?)(\/\/.*)?$/s.exec(text.trim()) ?? [];
      const words = code.match(/[()]|[^\s()]+/g) ?? [];
      const inBlock = block !== undefined;
      const verb = block ?? words.shift();
      if (words[0] === '(' || words[0] === ')') {
        block = words.at(-1) === '(' ? verb : undefined;
        // Without its verb, a comment here is compared as the rest of the file is.
        return comment ? { text } : { text, verb };
      }
      if (verb !== 'require' || words.length === 0) return { text, verb, inBlock };
      const [path, version, more] = words;
      return path && version && !more
        ? { text, verb, inBlock, requirement: { path, version, comment } }
        : conflict();
    });
  return block === undefined && lines.length <= MOST_LINES ? lines : conflict();
}
