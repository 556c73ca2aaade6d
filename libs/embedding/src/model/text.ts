const LEAST_KNOWN = 0.5;
const setOf = (words: string) => new Set(words.split(/\s+/));
const english =
  setOf(`the and with from that this when which what how why are not should must can into after before
  add fix remove make use`);
const foreign =
  setOf(`le la les des du une pour avec dans sur pas est der die das den dem und nicht ein eine mit von
  zu auf bei wird el los las del una para con por que de en il della di da uma com het een van voor niet och att nie`);

/** The model ignores case, so it would read `verifyToken` as one strange word. */
export function spellOut(text: string): string {
  return text.replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})|_+/gu, ' ');
}

/**
 * Whether a text is English, as far as its commonest words and its letters tell. Where they do not, its WordPiece
 * tokens do: the vocabulary has an English word whole or nearly, and breaks any other into short pieces.
 */
export function isFamiliar(text: string, tokens: string[]): boolean {
  let lead = 0;
  for (const word of text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? []) {
    if (english.has(word)) lead++;
    else if (foreign.has(word) || /[^a-z]/.test(word)) lead--;
  }
  if (lead !== 0) return lead > 0;

  const words: string[][] = [];
  for (const token of tokens) {
    if (token.startsWith('##')) words.at(-1)?.push(token.slice(2));
    else if (/^\p{L}/u.test(token)) words.push([token]);
  }
  const known = words.filter(([first = '', ...rest]) => rest.length <= (first.length >= 5 ? 1 : 0));
  return known.length > 0 && known.length >= LEAST_KNOWN * words.length;
}
