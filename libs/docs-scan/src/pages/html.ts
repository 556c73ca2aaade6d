import { Parser } from 'htmlparser2';

/** Offsets are into the HTML that was read. */
export interface HtmlListener {
  link(start: number, end: number, href: string, embed: boolean): void;
  id(id: string): void;
  comment(start: number, end: number, text: string): void;
  heading(start: number, level: number, text: string): void;
}

const linking = new Set([
  'a href',
  'area href',
  'link to',
  'link href',
  'linkcard href',
  'linkbutton href',
  'card href',
]);
const embedding = new Set(
  'img src,image src,img srcset,source src,source srcset,video src,video poster,audio src,track src,iframe src,embed src,object data'.split(
    ',',
  ),
);

export function readHtml(html: string, on: HtmlListener): void {
  let tag = '';
  let heading: { start: number; text: string } | undefined;
  const parser: Parser = new Parser({
    onopentagname(name) {
      tag = name;
      if (/^h[1-6]$/.test(name)) heading = { start: parser.startIndex, text: '' };
    },
    onattribute(name, value, quote) {
      if (name === 'id' || (name === 'name' && tag === 'a')) on.id(value);
      const embed = embedding.has(`${tag} ${name}`);
      if (value.trim() === '' || !(embed || linking.has(`${tag} ${name}`))) return;
      const end = parser.endIndex - (quote ? 1 : 0);
      const start = quote ? html.lastIndexOf(quote, end - 1) + 1 : end - value.length;
      const written = html.slice(start, end);
      if (name !== 'srcset') {
        on.link(end - written.trimStart().length, start + written.trimEnd().length, value.trim(), embed);
        return;
      }
      for (const { 1: url = '', index } of written.matchAll(/(\S*[^\s,])(?:,+|\s[^,]*,?|$)/g))
        on.link(start + index, start + index + url.length, url, embed);
    },
    oncomment: (text) => on.comment(parser.startIndex, parser.endIndex, text),
    ontext(text) {
      if (heading) heading.text += text;
    },
    onclosetag(name) {
      if (!heading || !/^h[1-6]$/.test(name)) return;
      if (heading.text.trim()) on.heading(heading.start, Number(name[1]), heading.text.trim());
      heading = undefined;
    },
  });
  parser.end(html);
}
