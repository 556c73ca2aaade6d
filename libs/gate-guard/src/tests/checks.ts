/** The words that assertions are written with, and those for constants. */
const PHRASING =
  /^(_.*|\d.*|t|self|is|not|eq|ne|ok|to|be|true|false|null|nil|none|undefined|require|(debug_)?assert\w*|expect|should|(strict|deep|deepStrict)?equals?|to(Be|Equal|StrictEqual)\w*|truthy|pass)$/i;

/** Whether an assertion speaks of anything but constants, as `assert(true)` does not. Its strings are masked. */
export function canFail(assertion: string): boolean {
  if (/^assert[!( ]*false\b/i.test(assertion)) return true;
  if (/^[\w.]*(assert|expect)\w*!?[( ](?:t,)?(.{1,200})(,|===?|\)\.to(Be|Equal)\()\2\)?$/i.test(assertion))
    return false;
  if (/( or True|\|\|true)\)?$/.test(assertion)) return false;
  return (assertion.match(/[\p{L}\w$]+/gu) ?? []).some((word) => !PHRASING.test(word));
}

/** A skip is the same whatever its message says. */
export function withoutMessages(skip: string): string {
  return skip.replace(/(?<![=(]=|!=|in )"[^"]*"/g, '""');
}

/** The words that tell one test from another. */
export function wordsOf(code: string): Set<string> {
  const words =
    code
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? [];
  return new Set(words.filter((word) => !COMMON.has(word)));
}

const COMMON = new Set(
  'test it t assert expect require to be eq equal equals strict deep self const let var if err nil new await async errorf fatalf'.split(
    ' ',
  ),
);
