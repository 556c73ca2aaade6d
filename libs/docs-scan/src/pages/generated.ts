const GENERATED =
  /(?:<!--|\{\/\*|^#|^\[\/\/\]:)(?:(?!-->|\n\n)[^]){0,200}?(?:@generated|do not (?:edit|modify) this (?:file|page)|\b(?:file|page|document|code) (?:is |was |has been )?(?:auto-?|automatically )?generated\b(?! (?:by|with) \W?doctoc))/im;

/** Whether a comment at a page's top says that a program wrote it. Only in front matter does `#` start a comment. */
export function saysGenerated(text: string, hasMatter: boolean): boolean {
  const top = text.slice(0, 1000);
  if (!/generated|do not/i.test(top)) return false;
  const body = hasMatter ? top.search(/\n(---|\+\+\+)|$/) : 0;
  return GENERATED.test(top.slice(0, body) + top.slice(body).replace(/^(```|~~~)[^]*|^#.*/gm, ''));
}
