import type { Flag, Text } from '../memory';
import { termsOf } from '../search/terms';

const blank = /^(todo|tbd|fixme|wip|n\/?a|none|nothing|null|undefined|empty|placeholder|x+)?$/i;

const filler = new Set(
  termsOf(`about all also always anything area around attention aware bad be best better bit break broken bug care
    careful carefully caution change check clean code correct correctly d didn doesn don done double ensure error
    everything fine fix follow general good here important info issue just keep know learn learning learnt like
    ll look lot m make maybe might mind misc more need never nice no not note now observation odd ok okay one
    other out part pay place possibly practice probably problem proper properly quite re really remember right
    see seem some somehow someone something sometimes somewhere strange stuff sure take task thing think thought
    tip tricky try up update various ve very warning watch way weird well work wrong`),
);

/** Flags a memory that says nothing, or nothing in particular. */
export function wordingFlags({ title, content }: Text): Flag[] {
  if (blank.test(content.replace(/[^\p{L}\p{N}/]+/gu, '')))
    return [{ kind: 'empty', detail: 'It has a title and no content.' }];
  const particular = new Set(termsOf(`${title}\n${content}`).filter((term) => !filler.has(term)));
  return particular.size < 2
    ? [{ kind: 'vague', detail: 'It names nothing that an agent could act on.' }]
    : [];
}

const turning = new Set(
  termsOf(`no not never none nor without except unless only avoid stop longer instead cannot don doesn didn isn
    aren won shouldn mustn`),
);

/**
 * Whether one text is the other with a few words added. A word that is replaced or moved, a negation or a
 * number may change the meaning, and telling that is left to a model.
 */
export function saysTheSame(a: Text, b: Text): boolean {
  const whole = ({ title, content }: Text) => sequenceOf(`${title}\n${content}`);
  const [one, other] = [sequenceOf(a.content), sequenceOf(b.content)];
  return (
    (Math.min(one.length, other.length) >= 6 && nearlyEqual(one, other)) || nearlyEqual(whole(a), whole(b))
  );
}

/** False for texts that a model finds alike and that plainly differ: in a number, a negation, or a word or two. */
export function mayBeReworded(a: Text, b: Text): boolean {
  const [one = [], other = []] = [a, b].map(({ title, content }) => sequenceOf(`${title}\n${content}`));
  const numbers = (terms: string[]) => [...new Set(terms.filter((term) => /\d/.test(term)))].sort().join();
  const negates = (terms: string[]) => terms.some((term) => turning.has(term));
  const isVariant =
    one.length === other.length && 2 * one.filter((term, n) => term === other[n]).length >= one.length - 1;
  return numbers(one) === numbers(other) && negates(one) === negates(other) && !isVariant;
}

function sequenceOf(text: string): string[] {
  return termsOf(
    text.replace(/n['’]t\b/g, ' not').replace(/[<>]=?|[!=]=|!(?=\w)/g, (sign) => ` ${sign.charCodeAt(0)} `),
  );
}

function nearlyEqual(a: string[], b: string[]): boolean {
  const [shorter, longer] = a.length <= b.length ? [a, b] : [b, a];
  if (shorter.length === 0 || shorter.length < 0.75 * longer.length) return false;
  let matched = 0;
  for (const term of longer) {
    if (term === shorter[matched]) matched++;
    else if (turning.has(term) || /\d/.test(term)) return false;
  }
  return matched === shorter.length;
}
