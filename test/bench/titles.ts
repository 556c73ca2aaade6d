const verbs = ['Fix', 'Add', 'Remove', 'Refactor', 'Document', 'Test', 'Speed up', 'Rename'];

let state = 4;
const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
const letter = () => String.fromCharCode(97 + Math.floor(26 * random()));
const vocabulary = Array.from({ length: 3000 }, (_, n) =>
  Array.from({ length: 4 + (n % 6) }, letter).join(''),
);

/** Titles of a verb and four words, of which some are common and most are rare. */
export function titles(count: number) {
  const word = () => vocabulary[Math.floor(vocabulary.length ** random()) - 1];
  return Array.from(
    { length: count },
    (_, n) => `${verbs[n % verbs.length]} ${word()} ${word()} in the ${word()} ${word()}`,
  );
}

/** Titles as a director writes them, which differ only in their numbers. */
export function likeTitles(count: number) {
  return Array.from({ length: count }, (_, n) => `Tune part ${n % 20} of module ${Math.floor(n / 20) % 500}`);
}
