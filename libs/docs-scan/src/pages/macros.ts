const FENCE = /^[ \t>]*(`{3,}|~{3,})(?!\{)(.*)$[^]*?^[ \t>]*\1[`~]*[ \t\r]*$/gm;
const MACRO =
  /(?<!\\)<(?:[A-Z]\w*|[a-z]+-)|<!--.{0,100}|\{[{%!].{0,100}|^[ \t]*::: +\w.*|-+8<-+.*|:include|(?<=^[ \t]*)```\{(?:include|eval-rst|auto|\w+:|glossary).*/gm;

/**
 * The starts of what a generator may expand on a page: components, comments, templates' tags, includes and
 * directives. It is rough, and errs towards more. JavaScript that makes a heading or an id counts as a component.
 */
export function macrosIn(text: string): string[] {
  const prose = text
    .replace(FENCE, (all, _, info: string) => (info.startsWith('mdx-code-block') ? all : ''))
    .replace(/(?<!`)`[^`\n]+`/g, '')
    .replace(/\bid=\{|^#+ [^{\n]*\{(?![{%#:/ .])/gm, '<Expression ');
  return prose.match(MACRO) ?? [];
}
