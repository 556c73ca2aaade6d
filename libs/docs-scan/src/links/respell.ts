import { posix } from 'node:path';
import { ancestorsOf, parentOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';

const between = (folder: string, path: string) => posix.relative(`/${folder}`, `/${path}`);

/** Ways to write a path from `from` to `file` in the manner of `path`, the likeliest first. Not all of them work. */
export function* spellings({ sites }: Context, from: string, path: string, file: string): Generator<string> {
  const site = sites.of(from);
  const routes = sites.routesOf(site);
  const slash = path.endsWith('/') ? '/' : '';
  const prefixes = ancestorsOf(path.slice(1));
  const styled = (start: string, ending: string) =>
    (path.startsWith('./') && !/^\.\.?(\/|$)/.test(start) ? './' : '') +
    (start || '.').replace(/\/$/, '') +
    ending;
  const isAddress = isPage(file) && !isPage(path);

  for (const address of isAddress ? routes.addressesOf(file) : []) {
    const own = address.replace(/\.html$/, '');
    const ending =
      path.endsWith('.html') && own !== address
        ? '.html'
        : /(^|\/)$/.test(address) && (slash || /index\.\w+$|README/.test(file))
          ? '/'
          : own === address
            ? slash
            : '';
    const starts = path.startsWith('/')
      ? prefixes.map((it) => posix.join('/', it, own))
      : routes.startsOf(from).map((it) => between(it, own));
    for (const start of starts) yield styled(start, ending);
  }

  const stem = file.replace(/\.\w+$/, '');
  const forms = isAddress
    ? [...(/(^|\/)(_?index|README)$/.test(stem) ? [[parentOf(file), '/']] : []), [stem, '']]
    : [];
  // A site leaves an address as it is, so a file's path cannot take its place.
  if (!isAddress || sites.isOnGithub(from)) forms.push([file, isPage(file) ? '' : slash]);
  for (const [destination = '', ending = ''] of forms) {
    const starts = path.startsWith('/')
      ? prefixes
          .toReversed()
          .flatMap((prefix) =>
            ancestorsOf(file).map((base) => posix.join('/', prefix, between(base, destination))),
          )
      : [
          parentOf(from),
          from.replace(/\.\w+$/, ''),
          ...routes.mountsOf(from).map(({ folder }) => folder),
        ].map((base) => between(base, destination));
    for (const start of starts) yield styled(start, ending);
  }
}

/** Escapes what would end a link or change its meaning. Other scripts stay as they are, unless the link had them escaped. */
export function escaped(text: string, written: string, onlyAscii: boolean): string {
  const keepsSpaces = written.includes(' ');
  const plain = text.replace(/[^\w/.~+,=@!$:;*\u00a1-\uffff-]/g, (character) =>
    character === ' ' && keepsSpaces
      ? character
      : encodeURIComponent(character).replace(/[()']/, (it) => `%${it.charCodeAt(0).toString(16)}`),
  );
  return onlyAscii || /%[89a-f][\da-f]/i.test(written)
    ? plain.replace(/[^ -~]+/g, encodeURIComponent)
    : plain;
}
