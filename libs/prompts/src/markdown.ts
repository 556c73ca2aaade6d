type Block = string | false | undefined;

export function paragraphs(...blocks: Block[]): string {
  return blocks.filter((block) => block && block.trim() !== '').join('\n\n');
}

/** Nothing if there is no text. */
export function section(heading: string, text: Block): string {
  return text && text.trim() !== '' ? `## ${heading}\n\n${text}` : '';
}

export function oneLine(text: string): string {
  return text.replace(/[\r\n]+/g, ' ');
}

/** Sets another agent's words apart, so that a heading in them is not taken for one of ours. */
export function quoted(text: string): string {
  return text.trim().replace(/^/gm, '> ');
}

/** Sets a text apart as it is. Nothing in it can close the fence. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).replace(/\p{Surrogate}$/u, '')}…` : text;
}

/** The first items, as many as fit in this many characters. */
export function fitting(items: string[], budget: number): string[] {
  let used = 0;
  return items.filter((item) => (used += item.length + 1) <= budget);
}
