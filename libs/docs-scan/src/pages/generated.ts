const GENERATED =
  /(?:<!--|\{\/\*|^#|^\[\/\/\]:)(?:(?!-->|\n\n)[^]){0,200}?(?:@generated|do not (?:edit|modify) this (?:file|page)|\b(?:file|page|document|code) (?:is |was |has been )?(?:auto-?|automatically )?generated\b(?! (?:by|with) \W?doctoc))/im;

const SIGNED =
  /\n\W*(?:this \w+ (?:is|was) )?(?:auto[- ]?|automatically )generated (?:by|from|with|using|on)\b.*\s*$/i;

/** Whether a page's last line, or a comment at its top, says that a program wrote it. Only in front matter does `#` start a comment. */
export function saysGenerated(text: string, hasMatter: boolean): boolean {
  if (SIGNED.test(text.slice(-300))) return true;
  const top = text.slice(0, 1000);
  if (!/generated|do not/i.test(top)) return false;
  const body = hasMatter ? top.search(/\n(---|\+\+\+)|$/) : 0;
  return GENERATED.test(top.slice(0, body) + top.slice(body).replace(/^(```|~~~)[^]*|^#.*/gm, ''));
}
