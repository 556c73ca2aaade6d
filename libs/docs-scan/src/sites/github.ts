import { ancestorsOf, nameOf, parentOf, pathOf } from '@steward/folder';
import { slug } from 'github-slugger';
import { isPage } from '../folder/folder';
import type { Doubt } from '../report';
import { hasExtension, type Site, type Surroundings } from './site';

/** A file is shown at `<repository>/blob/<branch>/<path>`, so two steps above the root are the repository's tabs. */
const TABS =
  /^\.\.\/\.\.(\/(issues|pulls?|wiki|releases|actions|discussions|labels|milestones?|projects|security|commits?|compare|tags|branches|graphs|contributors|stargazers|network|fork|archive|blob|tree|raw)(\/|$)|$)/;
/** These become the text of an issue or a pull request, whose address their links start from. */
const TEMPLATE = /(^|\/)(issue|pull_request|merge_request|discussion)_templates?(\/|\.md$)/i;

export const UNKNOWN_GENERATOR: Doubt = {
  code: 'unknown-generator',
  reason: "it depends on the rules of a site's generator that is not known",
};

/** The library's pattern, which lists all of Unicode, is slow. */
const slugOf = (text: string) =>
  /[^ -~]/.test(text)
    ? slug(text)
    : text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-');

/** For the pages of no site. */
export const github: Site = {
  dialect: 'github',
  mounts: [],
  isOnGithub: () => true,

  sources: (from, { path }) => ({
    files: [pathOf(path.startsWith('/') ? '' : parentOf(from), path)],
    orFolder: true,
    anywhere: true,
  }),

  doubt: ({ from, path }) =>
    !path.startsWith('/') &&
    (TABS.test(pathOf(parentOf(from), path)) ||
      TEMPLATE.test(from) ||
      (from.startsWith('.github/') && TABS.test(`../${path}`))) && {
      code: 'elsewhere',
      reason: "it leads to one of the forge's own pages",
    },

  headingIds({ headings }) {
    const counts = new Map<string, number>();
    return headings.map(({ text }) => {
      const base = slugOf(text);
      let [id, count] = [base, counts.get(base) ?? 0];
      while (counts.has(id)) id = `${base}-${++count}`;
      counts.set(base, count).set(id, 0);
      return id;
    });
  },
};

/** For pages that are made into a site by rules that are not known. Only a link to a file beside them can be judged. */
export function unknownGenerator({ folder, tree }: Surroundings): Site {
  let names: Set<string> | undefined;
  const isElsewhere = (from: string, path: string) =>
    isPage(path)
      ? [from.replace(/\.\w+$/, ''), ...ancestorsOf(from)].some(
          (base) => tree.at(pathOf(base, path)) === 'file',
        ) ||
        ['.md', '.mdx', '.qmd', '.Rmd', '.rst', '.ipynb', '/index.md'].some(
          (it) => tree.at(pathOf(parentOf(from), path.replace(/\.\w+$/, it))) === 'file',
        )
      : (names ??= new Set(folder.files.map(nameOf))).has(nameOf(path));

  return {
    ...github,
    doubt: (link) =>
      github.doubt?.(link) ||
      ((!/^[.\w]/.test(link.path) ||
        !hasExtension(link.path) ||
        tree.at(pathOf(parentOf(link.from), link.path)) === 'outside' ||
        isElsewhere(link.from, link.path)) &&
        UNKNOWN_GENERATOR),
    anchorDoubt: () => UNKNOWN_GENERATOR,
  };
}
