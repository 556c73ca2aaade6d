import { findFormats } from './formats';
import { looksSecret } from './values';

// Source code is full of made-up ones like these, so a change is not held for them. Prose and settings have no need of any.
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

// What a command line has besides. Each group is a name and its value.
const inCommands = [
  /(?<![\w-])([\w.-]{1,80})=(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`;&|]+))/g,
  /(?<![\w-])(--[\w-]{1,40}) +(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`;&|-][^\s"'`;&|]*))/g,
  /["']([\w.-]{1,80})["']?: *["']?(?:Bearer |Basic |token )?([^\s"'`{[]+)(?=["'])/g,
];
const userAndPassword = /(?<=\bcurl\b[^\n]{0,200} (?:-u|--user)[ =]["']?[^\s:"']{1,100}:)[^\s"'`]+/g;
const tokenAsUser = /(?<=\bhttps?:\/\/)[\w.~%-]{20,}(?=(?::x-oauth-basic|:)?@)/g;

/** Puts `mark` in the place of each value that seems to be a credential, in prose or in a command. */
export function maskCredentials(text: string, mark: string): string {
  const hide = (whole: string, value: string) => {
    const at = whole.lastIndexOf(value);
    return `${whole.slice(0, at)}${mark}${whole.slice(at + value.length)}`;
  };
  const isLiteral = (value: string) => !standsIn(value) && !/^[`\\]/.test(value) && !value.includes(mark);
  let masked = text
    .replace(new RegExp(webToken, 'g'), mark)
    .replace(inAddress, (whole, user: string, password: string) =>
      password !== user && isLiteral(password) ? hide(whole, password) : whole,
    )
    .replace(tokenAsUser, mark)
    .replace(userAndPassword, (value) => (isLiteral(value) ? mark : value));
  for (const pattern of [inHeader, assigned])
    masked = masked.replace(pattern, (whole, value: string) =>
      looksChosen(value) && isLiteral(value) ? hide(whole, value) : whole,
    );
  for (const pattern of inCommands) {
    masked = masked.replace(pattern, (whole, name: string, ...groups: unknown[]) => {
      const value = groups.find((group) => typeof group === 'string') ?? '';
      return isLiteral(value) && isCredential(name, value) ? hide(whole, value) : whole;
    });
  }
  return masked;
}

/** Whether a name says that its value is a credential. A value that merely looks random may be a commit's id. */
export function isCredential(name: string, value: string): boolean {
  const isNamed = looksSecret({ name, value: 'some words' }) || /^(authorization|sig(nature)?)$/i.test(name);
  const isAbout = /(file|path|name|id|url|stdin|type|method|env|dir)$|^--no-/i.test(name);
  return (
    isNamed &&
    !isAbout &&
    value.length > 3 &&
    !standsIn(value) &&
    looksSecret({ name: `${name}-secret`, value })
  );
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
