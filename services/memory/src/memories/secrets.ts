import { findFormats } from '@steward/secret-scan';

// Source code is full of made-up ones like these, so a change is not held for them. A memory has no need of any.
const webToken = /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/;
const inAddress = /:\/\/([^\s/:@]{0,100}):([^\s/@]{3,200})@/g;
const inHeader = /\b(?:Bearer|Basic) ([\w+/=.~-]{16,})/g;
const assigned =
  /(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)["'`]?(?: {0,3}[:=] {0,3}| is )["'`]?([^\s"'`,;]{7,})/gi;
const placeholder = /^[$<{%[]|x{6}|\*{3}|\.{3}|…|your[_-]|redacted|placeholder|changeme/i;
const code =
  /[(<[]|:\/\/|^[./~]|^[A-Z][A-Z\d]*(_[A-Z\d]+)+\.?$|^[a-z_]\w*(\.[A-Za-z_]\w*)+\.?$|^[a-z\d_.-]+(\/[a-z\d_.-]+)+$|^\d+(\.\d+)?-?[a-z]+\.?$/;
const algorithm =
  /^(sha|md|aes|rsa|[hre]s|base|utf|argon|pbkdf|oauth|uuidv?|ed)-?\d{1,5}[a-z]{0,2}(-[a-z]+)*\.?$/i;

/** Names the kind of credential that a text seems to hold. It never quotes it. */
export function findSecret(text: string): string | undefined {
  const holds = (pattern: RegExp, isReal: (match: string[]) => boolean) =>
    [...text.matchAll(pattern)].some(isReal);

  const [known] = findFormats(text);
  if (known) return known.kind;
  if (webToken.test(text)) return 'a JSON web token';
  if (holds(inAddress, ([, user, password = '']) => password !== user && !standsIn(password)))
    return 'a password in an address';
  if ([inHeader, assigned].some((pattern) => holds(pattern, ([, value = '']) => looksChosen(value))))
    return 'a password or a token';
  return undefined;
}

function standsIn(value: string): boolean {
  return placeholder.test(value) || /^(pass(word)?|pwd|secret|token)$/i.test(value);
}

/** As opposed to a word of the sentence, or the name of the place where the secret is kept. */
function looksChosen(value: string): boolean {
  return (
    /\d/.test(value) &&
    /[a-z]/i.test(value) &&
    !standsIn(value) &&
    !code.test(value) &&
    !algorithm.test(value)
  );
}
