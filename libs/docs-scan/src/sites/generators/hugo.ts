// https://gohugo.io/content-management/urls/ and https://gohugo.io/shortcodes/ref/
import { ancestorsOf, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import type { Matter } from '../../pages/page';
import { entriesOf, get, isComputed, listOf, textOf, textsOf } from '../config/value';
import { computed, madeBy } from '../doubts';
import { baseOf, hasExtension, MARKDOWN, type Generator, type Mount } from '../site';
import { numbered, wordSlug } from '../slugs';
import { foldersOf, readHugoConfig } from './hugo-config';

const PAGE = /\.(md|markdown|html|adoc|org|rst)$/;
const REF = /^\{\{[<%]\s*(?:rel)?ref\s+(?:path=)?["`]?([^"`\s]*)["`]?\s*[>%]\}\}(.*)$/i;
const INDEX = /(^|\/)_?index$/;
const SLUGS: Partial<Record<string, (text: string) => string>> = {
  github: wordSlug,
  'github-ascii': (text) => wordSlug(text.normalize('NFD').replace(/[^\0-\x7f]/g, '')),
  blackfriday: (text) =>
    text
      .split(/[^\p{L}\p{N}]+/u)
      .filter(Boolean)
      .join('-'),
};

export const hugo: Generator = {
  config: /(^|\/)(config\/_default\/)?(hugo|config)\.(toml|ya?ml)$|(^|\/)hugo\.json$/,

  async open({ path, root, text }, { tree, filesIn }) {
    if (!nameOf(path).startsWith('hugo') && !/^["']?baseurl["']?\s*[=:]/im.test(text)) return undefined;
    const config = await readHugoConfig(tree, root, path);
    const contents = foldersOf(config, root, 'content');
    const main = textOf(get(config, 'defaultcontentlanguage'))?.toLowerCase() ?? 'en';
    const languages = [main, ...entriesOf(get(config, 'languages')).map(([name]) => name)];
    const themes = textsOf(get(config, 'theme')).map((it) =>
      pathOf(root, textOf(get(config, 'themesdir')) ?? 'themes', it),
    );
    const imports = listOf(get(config, 'module', 'imports'));
    const isThemeAway = imports.length > 0 || themes.some((it) => !tree.isFilled(it));
    const hasOwnHook = [root, ...themes].some((it) =>
      filesIn(pathOf(it, 'layouts')).some((file) => /render-(link|image)/.test(file)),
    );
    // A render hook finds pages and images by their files' paths. Hugo has its own for sites that name their languages.
    const hasHook =
      hasOwnHook ||
      isThemeAway ||
      languages.length > 1 ||
      get(config, 'markup', 'goldmark', 'renderhooks') !== undefined;
    const urlize = (it: string) => {
      const plain = it.replace(/[^\p{L}\p{N}\p{M}\s%./_#+~@-]/gu, '').replace(/\s+-*\s*|-\s+/g, '-');
      return get(config, 'disablepathtolower') === true ? plain : plain.toLowerCase();
    };
    let isUnread = isComputed(config);

    /** A page's path in `content` without its language, and that language. */
    function split(mount: Mount, stem: string): [string, string] {
      const suffix = /\.([\w-]+)$/.exec(stem)?.[1]?.toLowerCase() ?? '';
      return languages.includes(suffix)
        ? [pathOf(mount.at ?? '', stem.slice(0, -suffix.length - 1)), suffix]
        : [pathOf(mount.at ?? '', stem), mount.locale ?? main];
    }

    function addressesOf(mount: Mount, stem: string, matter: Matter): string[] {
      const [own, language] = split(mount, stem);
      const [logical, isSection] = [own.replace(INDEX, ''), /(^|\/)_index$|^index$/.test(own)];
      const [section = ''] = logical.split('/');
      const [year, month, day] = /^(\d{4})-(\d\d)-(\d\d)/.exec(matter.date ?? '')?.slice(1) ?? [];
      const name = (isSection ? undefined : matter.slug) ?? nameOf(logical);
      const values: Record<string, string | undefined> = {
        year,
        month,
        day,
        section,
        sections: isSection ? logical : parentOf(logical),
        title: matter.title,
        slug: matter.slug ?? matter.title,
        filename: nameOf(logical),
        contentbasename: nameOf(logical),
        slugorfilename: name,
        slugorcontentbasename: name,
      };
      const permalinks = get(config, 'languages', language, 'permalinks') ?? get(config, 'permalinks');
      isUnread ||= Array.isArray(permalinks);
      const pattern =
        textOf(get(permalinks, isSection ? 'section' : 'page', section)) ??
        (isSection ? undefined : textOf(get(permalinks, section)));
      const usual = pattern?.replace(
        /:(\w+)(\[.*?\])?/g,
        (all, key: string, slice?: string) => (slice ? undefined : values[key]) ?? ((isUnread = true), all),
      );
      const ending = get(config, 'uglyurls') === true && !isSection ? '.html' : '/';
      const address = matter.url
        ? matter.url.replace(/(?<!\/|\.\w+)$/, '/')
        : pathOf(urlize(usual ?? pathOf(parentOf(logical), name))) + ending;
      const isInFolder = language !== main || get(config, 'defaultcontentlanguageinsubdir') === true;
      return matter.url?.startsWith('/')
        ? [address]
        : [...(isInFolder ? [`/${language}/${address}`] : []), ...(language === main ? [`/${address}`] : [])];
    }

    let named: { file: string; key: string; language: string }[] | undefined;
    const keyOf = (it: string) => it.replace(PAGE, '').replace(INDEX, '').toLowerCase().replaceAll(' ', '-');
    const pages = () =>
      (named ??= contents.flatMap((mount) =>
        filesIn(mount.folder)
          .filter((it) => PAGE.test(it))
          .map((file) => {
            const [own, language] = split(mount, file.slice(mount.folder.length + 1).replace(PAGE, ''));
            return { file, key: keyOf(own), language };
          }),
      ));
    const taxonomies = ['tags', 'categories', ...entriesOf(get(config, 'taxonomies')).map(([, it]) => it)];
    const parser = get(config, 'markup', 'goldmark', 'parser');
    const slug = SLUGS[textOf(get(parser, 'autoidtype') ?? get(parser, 'autoheadingidtype')) ?? 'github'];
    const url = textOf(get(config, 'baseurl'));

    return {
      dialect: 'hugo',
      mounts: [
        ...contents.map((mount): Mount => ({
          ...mount,
          pages: PAGE,
          copies: true,
          addresses: (stem, matter) => addressesOf(mount, stem, matter),
        })),
        ...contents.flatMap(({ folder, at = '', locale }) =>
          (locale ? [locale] : languages).map((it): Mount => ({ folder, at: pathOf(it, at), copies: true })),
        ),
        ...[
          ...foldersOf(config, root, 'static'),
          ...foldersOf(config, root, 'assets'),
          ...themes.map((it) => ({ folder: pathOf(it, 'static') })),
        ].map((it): Mount => ({ ...it, copies: true })),
      ],
      bases:
        url === undefined
          ? undefined
          : ['', baseOf(url)].slice(hasHook || get(config, 'canonifyurls') ? 0 : 1),
      aliasKey: 'aliases',
      // The front page and each top folder have a list, even with no `_index.md`.
      extraAddresses: () => [
        ...new Set(
          pages().flatMap(({ key, language }) => [
            `${language}/`,
            ...['', `${language}/`].map((it) => `${it}${ancestorsOf(key).at(-2) ?? ''}/`),
          ]),
        ),
      ],

      rewrite(href) {
        const [, target, rest = ''] = REF.exec(href) ?? [];
        return target === undefined
          ? { href }
          : { href: target + rest.replace(/^\/(?=#|$)/, ''), tag: 'source' };
      },

      sources(from, { path: link, tag, html }) {
        const mount = contents.find(({ folder }) => isWithin(folder, from));
        const beside = pathOf(link.startsWith('/') ? (mount?.folder ?? root) : parentOf(from), link);
        if (!mount || (!tag && (html || !hasHook)) || (hasExtension(link) && !MARKDOWN.test(link) && !tag))
          return hasExtension(link) &&
            !MARKDOWN.test(link) &&
            isWithin(mount?.folder ?? root, beside) &&
            ((hasHook && !html) || /(^|\/)_?index\./.test(from))
            ? { files: [beside], orAddress: true }
            : undefined;
        const [own, language] = split(mount, from.slice(mount.folder.length + 1).replace(PAGE, ''));
        const wanted = split({ folder: '' }, link.replace(PAGE, ''))[0];
        const keys = (
          link.startsWith('/') ? [''] : [parentOf(own), parentOf(own.replace(INDEX, '')), '']
        ).map((it) => keyOf(pathOf(it, wanted)));
        const exact = keys.flatMap((key) => pages().filter((it) => it.key === key));
        const found =
          exact.length > 0 || !tag || link.startsWith('/')
            ? exact
            : pages().filter(({ key }) => key.endsWith(`/${keyOf(wanted)}`));
        const files = [...found.filter((it) => it.language === language), ...found].map(({ file }) => file);
        const lists = tag
          ? keys.filter((key) => !key.includes('/')).map((key) => pathOf(mount.folder, key))
          : [];
        return {
          files: [...files, ...(MARKDOWN.test(link) ? [beside] : [`${beside}.md`]), ...lists],
          orAddress: !tag,
          orFolder: Boolean(tag),
        };
      },

      doubt: ({ path: link, address, tag }) =>
        (contents.some(
          ({ folder, at, locale }) =>
            !tree.isFilled(folder) &&
            (at
              ? `/${address ?? link}`.includes(`/${keyOf(at)}`)
              : locale !== undefined && isWithin(locale, pathOf(address ?? link))),
        ) &&
          madeBy('a mount')) ||
        (imports.some((it) =>
          listOf(get(it, 'mounts')).some((mount) => /^content/.test(String(get(mount, 'target')))),
        ) &&
          madeBy('a module')) ||
        (contents.some(({ folder }) =>
          filesIn(folder).some(
            (it) =>
              it.endsWith('_content.gotmpl') &&
              isWithin(parentOf(it).slice(folder.length + 1), pathOf(address ?? link)),
          ),
        ) &&
          madeBy('a content adapter')) ||
        ((address ?? link)
          .split('/')
          .slice(0, 2)
          .some((it) => taxonomies.includes(it)) &&
          madeBy('a taxonomy')) ||
        (address !== undefined &&
          ((isUnread && computed('permalinks')) ||
            (/\.(xml|json|txt|css|js)$|(^|\/)(page\/\d+|_print)(\/|$)/.test(address) && madeBy('Hugo')) ||
            (isThemeAway &&
              hasExtension(link) &&
              !MARKDOWN.test(link) &&
              link.startsWith('/') &&
              !tree.at(pathOf(root, 'static', parentOf(address))) &&
              madeBy('the theme')) ||
            (hasOwnHook &&
              !tag &&
              !link.startsWith('/') &&
              !MARKDOWN.test(link) &&
              madeBy('a render hook')))),

      headingIds: (page) => slug && numbered(page, (it) => slug(it).toLowerCase() || 'heading'),
      expands:
        /^\{\{(?![<%]\s*(\/|(rel)?ref|highlight|figure|youtube|param|hint|note|warning|caution|alert|callout|notice|tip)\b)[<%]\s*\w/,
      anchorDoubt: ({ headings }) => headings.length === 0 && madeBy("the page's layout"),
    };
  },
};
