import { InvalidInputError } from '@steward/api';

/** The text of one task, and its place, such as "line 3" or "item 3" of an array. */
export interface Entry {
  place: string;
  text: string;
}

/** Takes the whole entries from the start of `text`, and returns the rest. */
type Cutter = (text: string, isLast: boolean) => Generator<Entry, string>;

/** More than the fields of a valid task come to. */
const LONGEST_ENTRY = 8 * 2 ** 20;

export function faultAt(place: string, problem: string): InvalidInputError {
  return new InvalidInputError(`${place}: ${problem}`, { field: 'jsonLines', reason: 'bad_import_line' });
}

/** Cuts JSON Lines or one JSON array, which comes in pieces of any size, and holds only the entry that is under way. */
export async function* entriesOf(pieces: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Entry> {
  const lines = lineCutter();
  let cut: Cutter | undefined;
  let rest = '';
  for await (const piece of pieces) {
    rest += piece;
    if (!cut && rest.trim()) {
      const isArray = rest.trimStart().startsWith('[');
      cut = isArray ? itemCutter() : lines;
      if (isArray) rest = rest.trimStart().slice(1);
    }
    rest = yield* (cut ?? lines)(rest, false);
  }
  yield* (cut ?? lines)(rest, true);
}

function lineCutter(): Cutter {
  let count = 0;
  return function* (text, isLast) {
    const lines = text.split(/\r\n|\n|\r(?!$)/);
    const rest = isLast ? '' : (lines.pop() ?? '');
    for (const line of lines) {
      count++;
      if (line.trim()) yield { place: `line ${count}`, text: line };
    }
    return bounded(rest, `line ${count + 1}`);
  };
}

function itemCutter(): Cutter {
  let count = 0;
  let isClosed = false;
  return function* (text, isLast) {
    let start = 0;
    let depth = 0;
    for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{},]/gs)) {
      if (isClosed) break;
      if (token === '[' || token === '{') depth++;
      else if (depth > 0) depth -= Number(token === ']' || token === '}');
      else if (token === ',' || token === ']') {
        const item = text.slice(start, index);
        [start, isClosed] = [index + 1, token === ']'];
        if (item.trim()) yield { place: `item ${++count}`, text: item };
        else if (count > 0 || !isClosed) throw badArray(`a comma too many after item ${count}`);
      }
    }
    const rest = text.slice(start);
    if (isClosed && rest.trim()) throw badArray('text follows its closing bracket');
    if (isLast && !isClosed) {
      if (rest.trim()) yield { place: `item ${count + 1}`, text: rest };
      throw badArray('it has no closing bracket');
    }
    return isClosed ? '' : bounded(rest, `item ${count + 1}`);
  };
}

const badArray = (problem: string) => faultAt('the array', `not valid JSON (${problem})`);

function bounded(unfinished: string, place: string): string {
  if (unfinished.length > LONGEST_ENTRY) throw faultAt(place, 'it is too long to be one task');
  return unfinished;
}
