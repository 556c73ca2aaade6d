import type { Fields } from '../memory';

const layout = new Set('src lib libs app apps pkg packages internal main java index'.split(' '));
const MOST_NAMES = 4;

/** What a memory's vector is made from. Its scope often names a subject that its words take for granted. */
export function textToEmbed({
  title,
  content,
  scopePath,
}: Pick<Fields, 'title' | 'content' | 'scopePath'>): string {
  const names = scopePath.replace(/\.\w+(?=$|[,}])/g, '').match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const subject = [...new Set(names)].filter((name) => !layout.has(name)).slice(-MOST_NAMES);
  const text = content.startsWith(title) ? content : `${title.replace(/\.$/, '')}. ${content}`.trim();
  return subject.length > 0 ? `${subject.join(' ')}: ${text}` : text;
}
