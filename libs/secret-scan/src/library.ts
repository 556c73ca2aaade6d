import { isExample, type Found } from './formats';
import { isPlaceholder, loginIn } from './values';

interface Report {
  message: Record<string, string>;
  range: [number, number];
}

/** The part of secretlint's interface that its rules use. */
interface Rule {
  meta: { id: string };
  create(
    context: { createTranslator(): (id: string, props: object) => object; report(report: Report): void },
    options: object,
  ): { file(source: { content: string; ext: string }): void };
}

let loading: Promise<(text: string) => Found[]> | undefined;

/** secretlint's recommended rules. They are loaded at the first use. */
export const loadLibrary = () => (loading ??= load());

// The rules are called directly, since secretlint's own driver keeps a profile of every run for good. Its filter
// is left out, which would obey a "secretlint-disable" comment, and no rule is given a path, which it might read.
async function load() {
  const { rules } = (await import('@secretlint/secretlint-rule-preset-recommend')) as unknown as {
    rules: Rule[];
  };
  const reports: (Report & { rule: string })[] = [];
  const handlers = rules
    .filter(({ meta }) => !meta.id.endsWith('-filter-comments'))
    .map((rule) =>
      rule.create(
        {
          createTranslator: () => (_, props) => props,
          report: (report) => reports.push({ ...report, rule: rule.meta.id.replace(/.*-rule-/, '') }),
        },
        {},
      ),
    );

  return (content: string): Found[] => {
    for (const handler of handlers) handler.file({ content, ext: '' });
    return reports.splice(0).flatMap(({ rule, message, range }) => {
      // `findFormats` knows more kinds of private key, and gives each one value however it is wrapped.
      if (rule === 'privatekey') return [];
      // Some rules' ranges are off, but each quotes what it found.
      const [quoted = content.slice(...range)] = Object.values(message).sort((a, b) => b.length - a.length);
      const value = rule === 'basicauth' || rule.startsWith('database') ? remotePassword(quoted) : quoted;
      if (!value || isExample(value) || (rule === 'slack' && !/\d/.test(value))) return [];
      const start = Math.max(range[0], content.indexOf(value, range[0]));
      return { kind: `a credential (secretlint's rule "${rule}")`, value, start, end: start + value.length };
    });
  };
}

const nowhere = /^([^.]*|127\.[\d.]+|0\.0\.0\.0|(.*\.)?(example(\.\w+)?|test|invalid|localhost))$/i;

/** Tests and manuals are full of addresses such as `postgres://app:app@db`, which open nothing. */
function remotePassword(address: string): string | undefined {
  const login = loginIn(address);
  if (!login || login.password === login.user || isPlaceholder(login.password)) return undefined;
  const { password, host } = login;
  const isChosen = /\d/.test(password) && /[a-z]/i.test(password);
  return (nowhere.test(host) ? isChosen && password.length >= 12 : isChosen || password.length >= 12)
    ? password
    : undefined;
}
