import type { Heading, Page } from './page';

/** A page in the cache. Headings are most of it and are seldom asked for, so they are one text until they are. */
export type Stored = Omit<Page, 'headings'> & { packed: string };

/** No page holds it. */
const BETWEEN = '\0';

export function stored({
  headings,
  links,
  ids,
  explicitIds,
  matter,
  isGenerated,
  ignored,
  onlyAscii,
}: Page): Stored {
  const packed = headings.map(({ line, level, html, text }) => `${level}${html ? 'h' : ' '}${line} ${text}`);
  return { packed: packed.join(BETWEEN), links, ids, explicitIds, matter, isGenerated, ignored, onlyAscii };
}

function headingOf(packed: string): Heading {
  const space = packed.indexOf(' ', 2);
  const heading = {
    line: Number(packed.slice(2, space)),
    level: Number(packed[0]),
    text: packed.slice(space + 1),
  };
  return packed[1] === 'h' ? { ...heading, html: true } : heading;
}

class Restored {
  packed = '';
  #headings: Heading[] | undefined;

  get headings(): Heading[] {
    return (this.#headings ??= this.packed === '' ? [] : this.packed.split(BETWEEN).map(headingOf));
  }
}

export const restored = (page: Stored): Page => Object.assign(new Restored(), page);
