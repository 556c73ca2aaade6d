import { isDeepStrictEqual } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { conflict, isTable, keyed, mapSides, mergeMaps, mergeValues, pick, type Sides } from '../three-way';
import { mergeRequirements, REQUIREMENT_LISTS, requirementName } from './requirements';

/** A header or an assignment, with the comments above it. */
interface Statement {
  key: string;
  above: string;
  text: string;
}

interface Section {
  header: Statement;
  statements: Map<string, Statement>;
}

/** A statement ends at the first line with which it parses, and each try reads all of it. */
const MOST_TRIES = 100;
const KEY = /^\s*((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+)=/;

/** Merges `pyproject.toml` or `Cargo.toml` statement by statement, and checks the text against a merge of the values. */
export function mergeToml(texts: Sides<string>): string {
  const values = mapSides(texts, valuesOf);
  const expected = mergeValues(values, () => conflict());
  const files = mapSides(texts, readSections);
  const sections = mergeMaps(
    mapSides(files, (file) => file.sections),
    mergeSection,
  );
  const statements = [...sections.values()].flatMap((it) => [it.header, ...it.statements.values()]);
  const merged =
    statements.map(({ above, text }) => above + text).join('') + pick(mapSides(files, ({ end }) => end));
  if (!isDeepStrictEqual(valuesOf(merged), expected)) conflict();
  return texts.ours.endsWith('\n') ? merged : merged.replace(/\n$/, '');
}

function mergeSection(sides: Sides<Section | undefined>, name: string): Section | undefined {
  const { ours, theirs } = sides;
  if (!ours || !theirs) return pick(sides);
  const headers = mapSides(sides, (section) => section?.header);
  return {
    header: mergeStatement(headers, name) ?? ours.header,
    statements: mergeMaps(
      mapSides(sides, (section) => section?.statements ?? new Map<string, Statement>()),
      (statements, key) => mergeStatement(statements, name ? `${name}.${key}` : key),
    ),
  };
}

function mergeStatement(sides: Sides<Statement | undefined>, path: string): Statement | undefined {
  const { base, ours, theirs } = sides;
  if (!ours || !theirs) return pick(sides);
  const texts = { base: base?.text ?? '', ours: ours.text, theirs: theirs.text };
  const above = { base: base?.above ?? '', ours: ours.above, theirs: theirs.above };
  return {
    key: ours.key,
    above: pick(above, () => (above.ours.trim() === above.theirs.trim() ? above.ours : conflict())),
    text: pick(texts, () => (REQUIREMENT_LISTS.test(path) ? mergeRequirements(texts) : conflict())),
  };
}

function readSections(text: string): { sections: Map<string, Section>; end: string } {
  const found = [{ header: { key: '', above: '', text: '' }, list: [] as Statement[] }];
  let [above, open, tries] = ['', '', 0];
  for (const line of text.replace(/\n?$/, '\n').match(/[^\n]*\n/g) ?? []) {
    if (!open && /^\s*(#|$)/.test(line)) {
      above += line;
      continue;
    }
    const mayEnd = !open || /([\]}]|"""|''')\s*(#|$)/.test(line);
    if (mayEnd && ++tries > MOST_TRIES) conflict();
    open += line;
    if (!mayEnd || !tryParse(open)) continue;
    const header = /^\s*\[(.*?)\]\s*(#.*)?\n$/.exec(open)?.[1];
    const key = (header ?? KEY.exec(open)?.[1] ?? '').replace(/[\s"']/g, '');
    const statement = { key, above, text: open };
    if (header === undefined) found.at(-1)?.list.push(statement);
    else found.push({ header: statement, list: [] });
    [above, open, tries] = ['', '', 0];
  }
  const sections = found.map(({ header, list }) => ({ header, statements: keyed(list, ({ key }) => key) }));
  return { sections: keyed(sections, ({ header }) => header.key), end: above + open };
}

function tryParse(text: string) {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

/** Lists of requirements become tables, by the packages' names. */
function valuesOf(text: string): unknown {
  function convert(value: unknown, path: string[]): unknown {
    if (isTable(value))
      return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, convert(it, [...path, key])]));
    if (!Array.isArray(value) || !REQUIREMENT_LISTS.test(path.join('.'))) return value;
    const nameOf = (item: unknown) =>
      typeof item === 'string' ? requirementName(item) : JSON.stringify(item);
    return Object.fromEntries(keyed<unknown>(value, nameOf));
  }
  return convert(tryParse(text) ?? conflict(), []);
}
