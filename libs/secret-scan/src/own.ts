import { decode } from '@steward/text';
import type { Found } from './formats';
import { entriesIn, loginIn, looksSecret, type Entry } from './values';

/** Something that a project gives to its commands, or that Steward holds for it. */
export interface Stored {
  kind: 'secret' | 'env' | 'copy';
  /** A variable's name, or a copied file's path. */
  name: string;
  content: Uint8Array;
}

interface Needle {
  kind: string;
  value: string;
  /** A value that could be any word counts only after this name. */
  after?: string;
}

const SHORTEST = 4;
const SHORTEST_WORD = 8;
/** A shorter value counts only as a whole word. */
const UNMISTAKABLE = 12;

function needlesOf({ kind, name, content }: Stored): Needle[] {
  const text = decode(content).trim();
  const what = { secret: `the secret ${name}`, env: `the value of ${name}`, copy: `a value of ${name}` }[
    kind
  ];
  const needle = ({ name: key, value }: Entry, longestWord = UNMISTAKABLE - 1): Needle[] => {
    const isDistinct = value.length > longestWord || (/^.{6}/.test(value) && /[a-z]\d|\d[a-z]/i.test(value));
    const isPlain = /^([a-z]+|\d+|.{0,7})$/i.test(value) && !isDistinct;
    return value.length < SHORTEST ? [] : [{ kind: what, value, ...(isPlain && { after: key }) }];
  };
  const password = loginIn(text)?.password;
  const entries =
    kind === 'copy' || /^\{|\n/.test(text)
      ? entriesIn(content)
      : [{ name, value: text }, ...(password ? [{ name: 'password', value: password }] : [])];
  return [
    ...(kind === 'secret' ? needle({ name, value: text }, SHORTEST_WORD - 1) : []),
    ...entries.filter(looksSecret).flatMap((entry) => needle(entry)),
  ];
}

/** A value's bytes, one to a character, as it is and in the forms in which programs write it. */
function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const wide = Buffer.from(value, 'utf16le');
  const json = JSON.stringify(value).slice(1, -1);
  const hex = bytes.toString('hex');
  const texts = [json, json.replaceAll('/', '\\/'), encodeURIComponent(value.toWellFormed())];
  return [
    ...[bytes, wide, Buffer.from(wide).swap16(), ...texts.map((text) => Buffer.from(text))].map((form) =>
      form.toString('latin1').replaceAll('\0', ''),
    ),
    ...(value.length >= SHORTEST_WORD ? [hex, hex.toUpperCase()] : []),
  ];
}

/** Finds a project's own secrets in a text that has one character for each byte. */
export function ownSecrets(stored: Stored[]): (text: string) => Found[] {
  const needles = new Map<string, Needle>();
  for (const needle of stored.flatMap(needlesOf))
    for (const form of formsOf(needle.value))
      if (!needles.has(form) || (needles.get(form)?.after && !needle.after)) needles.set(form, needle);

  return (text) => {
    const found: Found[] = [];
    for (const [form, { kind, value, after }] of needles) {
      for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
        const end = start + form.length;
        const before = text.slice(Math.max(0, start - 200), start);
        if (form.length < UNMISTAKABLE && /[A-Za-z\d]/.test(before.slice(-1) + text.charAt(end))) continue;
        if (after && !before.replace(/[ "':=]{1,6}$/, '').endsWith(after)) continue;
        found.push({ kind, value, start, end });
      }
    }
    return found;
  };
}

const essenceOf = (content: Uint8Array) => decode(content).replace(/\r/g, '').trim();

/** Tells which copied file some bytes are, whatever their encoding and their line ends. */
export function copiedFiles(stored: Stored[]): (content: Uint8Array) => Found[] {
  const files = stored.filter(({ kind }) => kind === 'copy');
  const names = new Map(files.map(({ name, content }) => [essenceOf(content), name]));
  // As UTF-16 with CRLF, a file can be four times as long.
  const longest = 4 * Math.max(0, ...files.map(({ content }) => content.length)) + 16;
  return (content) => {
    const value = content.length <= longest ? essenceOf(content) : '';
    const name = value.length >= SHORTEST_WORD ? names.get(value) : undefined;
    return name
      ? [{ kind: `the whole of the copied file ${name}`, value, start: 0, end: content.length }]
      : [];
  };
}
