const LEAST_KNOWN = 0.5;

/** The model ignores case, so it would read `verifyToken` as one strange word. */
export function spellOut(text: string): string {
  return text.replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})|_+/gu, ' ');
}

/**
 * Whether WordPiece tokens are mostly those of English words. The vocabulary has such a word whole or nearly,
 * and breaks one of another language into short pieces.
 */
export function isFamiliar(tokens: string[]): boolean {
  const words: string[][] = [];
  for (const token of tokens) {
    if (token.startsWith('##')) words.at(-1)?.push(token.slice(2));
    else words.push([token === '[UNK]' ? '字字字' : token]);
  }
  let [known, all] = [0, 0];
  for (const [first = '', ...rest] of words) {
    const word = first + rest.join('');
    // Every language has short words that English has too.
    if (!/\p{L}/u.test(word) || /^[a-z\d]{1,3}$/.test(word)) continue;
    all++;
    if (/^[a-z]+$/.test(word) && (rest.length === 0 || (first.length >= 5 && rest.length === 1))) known++;
  }
  return known > 0 && known >= LEAST_KNOWN * all;
}
