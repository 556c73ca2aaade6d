import type { Matter } from './page';

/** A key, and its value with the lines that continue it. */
const VALUE =
  /^(id|slug|title|name|date|url|permalink|aliases|redirect_from|categor(?:y|ies)|parse_number_prefixes)[ \t]*[:=](.{0,1000}(?:\n(?:[ \t]|- ).{0,1000})*)/gim;

const plain = (value: string) =>
  value
    .replace(/\s#.*/, '')
    .trim()
    .replace(/^(?:- +)?(["']?)(.*)\1$/, '$2');

function valueOf(written: string): string {
  const text = written.trim().replace(/^[>|][+-]?\n/, '');
  return (text.startsWith('[') ? text.split(/[[\],\n]/) : text.split('\n'))
    .map(plain)
    .filter(Boolean)
    .join('\n');
}

/** Blanks a page's front matter, which keeps its lines' numbers, and reads its plain values. */
export function splitFrontMatter(text: string): { body: string; matter?: Matter } {
  const [block] =
    /^(?:---[ \t]*\n(?=[\w#"'-]|\s+(?:[\w-]+:|---))[^]*?^(?:---|\.\.\.)|\+\+\+\n[^]*?^\+\+\+)[ \t]*$/my.exec(
      text,
    ) ?? [];
  if (block === undefined) return { body: text };
  const matter: Matter = {};
  for (const [, key = '', value = ''] of block.matchAll(VALUE))
    matter[key.toLowerCase()] = valueOf(value) || undefined;
  return { body: block.replace(/[^\n]+/g, '') + text.slice(block.length), matter };
}
