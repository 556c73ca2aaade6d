import { parseTree, type Node, type ParseError } from 'jsonc-parser';
import { conflict, mapSides, mergeMaps, pick, type Sides } from '../three-way';

interface Member {
  /** The white space before its key. */
  lead: string;
  /** Its key and colon, as they are written. */
  label: string;
  value: string;
}

/** The first key that matches wins in these, so the place of a new key is part of its meaning. */
const ORDERED = ['exports', 'imports', 'typesVersions', 'moduleNameMapper', 'transform'];
/** Each level reads all that is beneath it again. */
const DEEPEST = 10;
const isSubpath = (key: string) => /^(\.$|\.\/|#)/.test(key);

export function mergePackageJson(texts: Sides<string>): string {
  const indents = mapSides(texts, (text) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '');
  const indent = pick(indents, () => indents.ours);
  const reindent = (text: string, from: string) =>
    from && indent
      ? text.replace(new RegExp(`^(${from})+`, 'gm'), (run) => indent.repeat(run.length / from.length))
      : text;
  const bodies = {
    base: reindent(texts.base, indents.base).trim(),
    ours: reindent(texts.ours, indents.ours).trim(),
    theirs: reindent(texts.theirs, indents.theirs).trim(),
  };
  const ends = mapSides(texts, (text) => text.slice(text.trimEnd().length));
  return mergeObjects(bodies, false, 1) + pick(ends, () => ends.ours);
}

function mergeObjects(texts: Sides<string>, isOrdered: boolean, depth: number): string {
  if (depth > DEEPEST) conflict();
  const objects = mapSides(texts, readObject);
  const members = mapSides(objects, (object) => object.members);
  if (isOrdered) {
    const keys = mapSides(members, (side) => [...side.keys()].filter((key) => !isSubpath(key)));
    pick(keys);
  }
  const merged = mergeMaps(members, (sides, key) =>
    mergeMember(sides, isOrdered || ORDERED.includes(key), depth),
  );

  const layouts = mapSides(objects, ({ layout }) => layout);
  const layout = pick(layouts, () => layouts.ours) ?? layouts.ours ?? layouts.theirs;
  if (merged.size === 0 || !layout) return '{}';
  const written = [...merged.values()].map(({ lead, label, value }, index) => {
    // A member on a line of its own keeps the blank lines above it.
    const usual = index === 0 ? layout.first : layout.next;
    return (index > 0 && lead.includes('\n') && usual.includes('\n') ? lead : usual) + label + value;
  });
  return `{${written.join(',')}${layout.end}}`;
}

function mergeMember(
  sides: Sides<Member | undefined>,
  isOrdered: boolean,
  depth: number,
): Member | undefined {
  const { base, ours, theirs } = sides;
  return pick(sides, () => {
    // Compared as text, so that the order of keys counts and white space does not.
    const meanings = mapSides(sides, (member) => member && JSON.stringify(JSON.parse(member.value)));
    if (meanings.theirs === meanings.base || meanings.theirs === meanings.ours) return ours;
    if (meanings.ours === meanings.base) return theirs;
    if (!ours || !theirs) return conflict();
    const values = { base: base?.value ?? '{}', ours: ours.value, theirs: theirs.value };
    return { ...ours, value: mergeObjects(values, isOrdered, depth + 1) };
  });
}

function readObject(text: string) {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (errors.length > 0 || root?.type !== 'object') return conflict();

  const members = new Map<string, Member>();
  const spaceBefore = (offset: number) => text.slice(text.slice(0, offset).trimEnd().length, offset);
  for (const { children = [] } of root.children ?? []) {
    const [key, value] = children as [Node, Node];
    if (members.has(key.value as string)) conflict();
    members.set(key.value as string, {
      lead: spaceBefore(key.offset),
      label: text.slice(key.offset, value.offset),
      value: text.slice(value.offset, value.offset + value.length),
    });
  }
  const [first, next = first] = [...members.values()].map(({ lead }) => lead.replace(/^\s*\n/, '\n'));
  const layout =
    first === undefined ? undefined : { first, next: next ?? first, end: spaceBefore(text.length - 1) };
  return { members, layout };
}
