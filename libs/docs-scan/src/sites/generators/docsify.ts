// https://docsify.js.org/#/configuration and https://docsify.js.org/#/helpers
import { attempt, parentOf, pathOf } from '@steward/folder';
import type { Page } from '../../pages/page';
import { readScript } from '../config/script';
import { entriesOf, get, isComputed, isPartial, textOf, UNKNOWN } from '../config/value';
import { computed, OFF_SITE, REDIRECTED } from '../doubts';
import { hasExtension, type Generator } from '../site';
import { numbered } from '../slugs';

const words = (text: string) =>
  text
    .replace(/\{docsify-ignore(-all)?\}/g, '')
    .trim()
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    .replace(/[\u2000-\u206f\u2e00-\u2e7f!-,./:-@[-^`{-~]/g, '');
const idsOf = (page: Page, slug: (text: string) => string) =>
  numbered(page, (text) => slug(words(text)).replace(/^\d/, '_$&'), { explicit: /\s:id=(\S+)/ });

export const docsify: Generator = {
  config: /(^|\/)index\.html$/,

  async open({ path, root, text }, { tree }) {
    if (!text.includes('$docsify')) return undefined;
    const script = text.split(/<\/?script[^>]*>/i).find((it) => /\$docsify\s*=/.test(it));
    const isPlain =
      script !== undefined &&
      !/basePath|relativePath|alias|routes|homepage|\$docsify\s*=\s*[^\s{]|\.\.\./.test(script);
    const config = isPlain
      ? {}
      : script === undefined
        ? UNKNOWN
        : await readScript(tree, `${path}.js`, script);
    const basePath = get(config, 'basePath') ?? '';
    const isRemote = typeof basePath !== 'string' || /^(\w+:)?\/./.test(basePath);
    const top = pathOf(root, isRemote ? '' : basePath);
    const relativePath = get(config, 'relativePath');
    const patterns = ['alias', 'routes']
      .flatMap((key) => entriesOf(get(config, key)))
      .map(([it]) => attempt(() => new RegExp(`^${it}$`)) ?? /^/);
    const home = textOf(get(config, 'homepage')) ?? 'README.md';

    return {
      dialect: 'github',
      mounts: [{ folder: top, pages: /\.md$/, copies: true }],
      isOnGithub: () => true,

      rewrite: (href) => ({
        href: href.replace(/^\/?#\//, '/').replace(/^([^?#]*)\?(?:[^#]*&)?id=([^&#]*).*/, '$1#$2'),
      }),

      // The browser fetches each page's file.
      sources(from, { path: link, embed, html }) {
        const isFromPage = !link.startsWith('/') && !html && (embed ?? relativePath === true);
        const file = pathOf(isFromPage ? parentOf(from) : top, link);
        if (embed) return { files: [file, pathOf(top, link)], anywhere: true };
        if (file === top) return { files: [pathOf(top, home)], anywhere: true };
        const pages = link.endsWith('/') ? [pathOf(file, 'README.md')] : [`${file}.md`];
        return {
          files: hasExtension(link) || link.endsWith('.html') ? [file, ...pages] : [...pages, file],
          anywhere: true,
        };
      },

      doubt({ path: link, embed }) {
        const route = `/${pathOf(link)}`;
        const unread = ['alias', 'routes', 'relativePath'].find((key) => isPartial(get(config, key)));
        return (
          (isRemote && (isComputed(basePath) ? computed('basePath') : OFF_SITE)) ||
          (route === '/' && OFF_SITE) ||
          (!embed && unread !== undefined && computed(unread)) ||
          (patterns.some((it) =>
            [route, `${route}.md`, `${route}/`, route.replace(/\.md$/, '')].some((form) => it.test(form)),
          ) &&
            REDIRECTED)
        );
      },

      headingIds: (page) => idsOf(page, (it) => it.replace(/[\s-]+/g, '-')),
      // Version 5 drops emoji, and keeps each hyphen.
      otherIds: (page) =>
        idsOf(page, (it) => it.replace(/\p{Extended_Pictographic}|\uFE0F/gu, '').replace(/\s/g, '-')),
      lacksIdSyntax: true,
      expands: /^:include/,
    };
  },
};
