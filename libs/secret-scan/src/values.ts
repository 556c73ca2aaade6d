import { decode } from '@steward/text';

export interface Entry {
  /** Empty where the value has none, as with the lines of a key. */
  name: string;
  value: string;
}

/** The values in a dotenv, INI, TOML, YAML, JSON or netrc file, and the lines of a key or a token. */
export function entriesIn(content: Uint8Array): Entry[] {
  return decode(content)
    .split('\n')
    .filter((line) => !line.includes('\0') && !line.includes('\uFFFD'))
    .map((line) => line.trim())
    .filter((line) => !/^(#|;|\/\/ |\[[\w. -]+\]$|[\w.-]+\s*[=:]$)/.test(line))
    .flatMap((line) => {
      const fields = [...line.matchAll(/([\w.-]{0,60})"\s*:\s*"((?:[^"\\]|\\.)*)"/g)].flatMap(
        ([, name = '', text = '']) => text.split('\\n').map((value) => ({ name, value })),
      );
      if (/^[{["]/.test(line) && /"\s*:/.test(line)) return fields;
      const [, key = '', value = line] =
        /^([^=\s]+)=(?!=*$)(.*)/.exec(line) ??
        /^([^=:]+(?:=(?!=*$)|:\s|\bpassword\s))\s*(.*)/.exec(line) ??
        [];
      const name = /([\w.-]+)\W*$/.exec(key.slice(-80))?.[1] ?? '';
      const bare = /^(["'`])(.*)\1/.exec(value)?.[2] ?? value.replace(/\s+#.*/, '');
      const password = loginIn(bare)?.password ?? /^password\s+(\S+)/.exec(bare)?.[1];
      return [{ name, value: bare }, ...fields, ...(password ? [{ name: 'password', value: password }] : [])];
    });
}

export function loginIn(address: string): { user: string; password: string; host: string } | undefined {
  const [, user = '', password, host = ''] = /:\/\/([^:/@]*):([^@]+)@([\w.-]*)/.exec(address) ?? [];
  return password ? { user, password, host } : undefined;
}

const placeholder =
  /^(\$\{.*\}|\$[A-Z_]+|<.*>|\{.*\}|%.*%)$|x{6}|\*{3}|\.{3}|^your[_-]|^(redacted|placeholder|change.?me|(my)?(pass(word)?|pwd|secret|token))$/i;

export const isPlaceholder = (value: string): boolean => placeholder.test(value);

const secretName = /secret|token|passw|pass(?![a-z])|phrase|pwd|key(?![a-z])|credential|auth(?!or)|salt/i;
const publicName = /public|publishable|(^|[_.-])(sha|commit|digest|version)$/i;
const setting =
  /^(true|false|null|none|development|production|staging|testing|localhost|postgres|[\d.]{1,9}[a-z]{0,7}|[a-z]{2,8}-?\d{2,5})$/i;
const place = /^[a-z][\w+.-]*:\/\/|^[.~]{0,2}\/|^[\w./-]+\.(json|pem|key|p12|txt|ya?ml)$/i;

function isRandom(value: string): boolean {
  return (
    /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value) ||
    (value.match(/[A-Za-z\d]{16,}/g) ?? []).some((run) => /\d/.test(run) && /[a-z]/i.test(run))
  );
}

/** Whether a variable or a file's entry is a secret, as opposed to a setting such as a mode, a port or an address. */
export function looksSecret({ name, value }: Entry): boolean {
  if (isPlaceholder(value) || value.startsWith('-----')) return false;
  if (publicName.test(name) && !/secret/i.test(name)) return false;
  if (isRandom(value)) return true;
  // "hunter22" has the form of "HS256".
  const isSetting = setting.test(value) && !(/pass|pwd/i.test(name) && /^[a-z]+\d+$/i.test(value));
  return secretName.test(name) && !isSetting && !place.test(value);
}
