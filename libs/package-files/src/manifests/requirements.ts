import { conflict, keyed, mapSides, mergeMaps, pick, type Sides } from '../three-way';

/** The arrays of `pyproject.toml` that are sets of packages, whose order means nothing. */
export const REQUIREMENT_LISTS =
  /^(project\.dependencies|(project\.optional-dependencies|dependency-groups)\.[^.]+|tool\.uv\.dev-dependencies)$/;

interface Item {
  /** Whole lines of comments. */
  above: string[];
  value: string;
  beside: string;
}

const LIST = /^([^=]*=\s*\[)([ \t]*#.*)?([^]*)(\][ \t]*(?:#.*)?\n)$/;
const TOKEN = /(?<![ \t])[ \t]*#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\{[^}\n]*\}|\n|\S/g;

/** The name in a requirement such as `Foo_Bar[extra]>=1`, in its normal form. */
export function requirementName(requirement: string): string {
  return (/^\s*([\w.-]*)/.exec(requirement)?.[1] ?? '').toLowerCase().replace(/[-_.]+/g, '-');
}

/** Merges an assignment of a list of requirements, by the packages' names. The base's is empty if it has none. */
export function mergeRequirements(texts: Sides<string>): string {
  const lists = mapSides({ ...texts, base: texts.base || texts.ours.replace(/=[^]*/, '= []\n') }, readList);
  const items = [
    ...mergeMaps(
      mapSides(lists, (list) => list.items),
      (sides) => pick(sides),
    ).values(),
  ];
  const { open, close, below } = pick(mapSides(lists, ({ frame }) => frame));
  const { indent, endsInComma } = lists.ours.indent === undefined ? lists.theirs : lists.ours;
  if (indent === undefined) return open + items.map(({ value }) => value).join(', ') + close;

  const lines = items.flatMap(({ above, value, beside }, index) => [
    ...above,
    value + (endsInComma || index < items.length - 1 ? ',' : '') + beside,
  ]);
  return `${open}\n${[...lines, ...below].map((line) => `${indent}${line}\n`).join('')}${close}`;
}

function readList(text: string) {
  const [, open = '', remark = '', body = '', close = ''] = LIST.exec(text) ?? conflict();
  const items: Item[] = [];
  let above: string[] = [];
  let onLine: Item | undefined;
  let endsInComma = true;
  for (const token of body.match(TOKEN) ?? []) {
    if (token === '\n') onLine = undefined;
    else if (token === ',') endsInComma = true;
    else if (!token.trimStart().startsWith('#')) {
      items.push((onLine = { above, value: token.length > 1 ? token : conflict(), beside: '' }));
      [above, endsInComma] = [[], false];
    } else if (onLine) onLine.beside = token;
    else above.push(token.trim());
  }
  return {
    frame: { open: open + remark, close, below: above },
    items: keyed(items, ({ value }) => (value.startsWith('{') ? value : requirementName(value.slice(1)))),
    /** Unset for a list on one line. */
    indent: body.includes('\n') ? (/\n([ \t]*)\S/.exec(body)?.[1] ?? '    ') : undefined,
    endsInComma,
  };
}
