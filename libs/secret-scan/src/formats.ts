/** A secret in a text. `value` is the same wherever that secret is written. */
export interface Found {
  /** For people, as in "it holds a GitHub token". It never quotes the value. */
  kind: string;
  value: string;
  start: number;
  end: number;
}

// A key's body follows its first line at once, or after headers. Code that only names that line has neither.
const privateKey =
  /-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{4,5}(?:(?:\\[rn]|[\s"'`+,]){1,40}(?=[A-Za-z\d+/]{16})|(?:(?!--END)[^]){0,300}?(?=[A-Za-z\d+/]{40}))([A-Za-z\d+/=\s\\"'`,#>*]{16,16000})/g;

/** Where a pattern has a group, that is the secret. */
const formats: [kind: string, pattern: RegExp][] = [
  ['a private key', privateKey],
  ['a private key', /Private-Lines: \d+\s+([A-Za-z\d+/=\s]{40,16000}?)\s+Private-MAC/g],
  ['a private key', /AGE-SECRET-KEY-1[A-Z\d]{58}/g],
  ['an AWS access key', /(?<![A-Za-z\d])(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/g],
  ['an AWS secret key', /(?:aws.?secret|secret.?access).?key\W{1,8}?([A-Za-z\d+/]{40})(?![\w+/])/gi],
  ['an Azure key', /(?:Account|SharedAccess)Key=([A-Za-z\d+/]{40,90}={1,2})/g],
  ['an Azure client secret', /(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,34}(?![\w~.-])/g],
  ['a Google API key', /\bAIza[\w-]{35}/g],
  ['a Google OAuth secret', /\b(?:GOCSPX-[\w-]{28}|ya29\.[\w-]{50,2000})/g],
  ['a DigitalOcean token', /\bdo[opr]_v1_[a-f\d]{64}/g],
  ['a GitHub token', /\b(?:gh[pousr]_[A-Za-z\d]{30,255}|github_pat_\w{30,255})/g],
  ['a GitLab token', /\bglpat-[\w-]{20,255}/g],
  ['an npm token', /\bnpm_[A-Za-z\d]{36}/g],
  ['an npm token', /\b_auth(?:Token)? ?= ?["']?(?=[A-Za-z+/-]{0,40}\d)([A-Za-z\d+/=-]{20,2000})/g],
  ['a PyPI token', /\bpypi-AgE[\w-]{50,2000}/g],
  ['a Slack token', /\bxox[abeprs]-\d[\w-]{10,255}|hooks\.slack\.com\/services\/[\w/]{30,255}/g],
  ['a Stripe key', /\b[rs]k_live_[A-Za-z\d]{16,255}/g],
  ['a Steward token', /\bstw_[\w-]{30,255}/g],
  ['an Anthropic key', /\bsk-ant-[a-z]{2,8}\d\d-[\w-]{30,255}/g],
  ['an OpenAI key', /\bsk-(?:proj|svcacct|admin)-[\w-]{40,255}/g],
  ['an API key', /(?<![\w-])sk-(?:[a-z\d]{1,10}-){0,3}[\w-]{0,20}[A-Za-z\d]{16}[\w-]{0,255}/g],
];

// The last is the start of the key that Azure's emulator has everywhere.
const example = /x{12}|EXAMPLE(KEY)?$|^Eby8vdM02xNOcqFl/i;

export const isExample = (value: string): boolean => example.test(value);

/** The keys and tokens that are known by their shape. */
export function findFormats(text: string): Found[] {
  return withoutOverlaps(
    formats.flatMap(([kind, pattern]) =>
      [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: secret = whole, index }) => {
        const isKey = kind === 'a private key';
        // A key is the same however it is quoted and wrapped.
        const value = isKey
          ? (secret.replace(/\\[rn]/g, ' ').match(/[\w+/-]{16,}/g) ?? []).join('\n')
          : secret;
        const start = index + (isKey ? 0 : whole.lastIndexOf(secret));
        return isExample(value) ? [] : { kind, value, start, end: index + whole.length };
      }),
    ),
  );
}

/** Leaves out each that lies within another, or in the same place as an earlier one. */
export function withoutOverlaps(found: Found[]): Found[] {
  let covered = 0;
  return found
    .toSorted((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ end }) => covered < (covered = Math.max(covered, end)));
}
