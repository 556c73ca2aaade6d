import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Row } from './measure';

export interface Complaint {
  file: string;
  /** From the top of its package. */
  link: string;
  source: string;
  isUnchecked?: boolean;
}

type Explanation = [why: string, applies: (it: Complaint & { text: string }) => boolean];

/** The reasons were found by reading each page, and are model-labelled. */
const explanations: Record<'lychee' | 'steward', Explanation[]> = {
  lychee: [
    [
      "A JSX property, which lychee joins to another's",
      ({ link }) => link.endsWith('#use-the-default-prefetch/dashboard'),
    ],
    [
      'An address of a generated site, on a page with front matter',
      ({ text, source }) => text.startsWith('---') && /^(bun-types|npm|next)@/.test(source),
    ],
    [
      "An anchor by docsify's rules",
      ({ link, source }) => source.startsWith('pino@') && link.endsWith('#redact-array-object'),
    ],
    [
      "An emoji's variation selector, which GitHub keeps in an anchor",
      ({ link }) => link.includes('#\ufe0f'),
    ],
    ['Another link that Steward lists as unchecked', ({ isUnchecked }) => isUnchecked === true],
  ],
  steward: [
    [
      'An anchor in a cell beyond the last column, which GitHub drops',
      ({ link }) => link.endsWith('#fst_err_error_handler_already_set'),
    ],
  ],
};

export function complaintsOf(folder: string, ours: string, theirs: string) {
  const base = pathToFileURL(folder).href;
  const source = basename(folder);
  const complaint = (file: string, url: string) => ({
    file,
    source,
    link: decodeURIComponent(url.replace(base, '')),
    text: readFileSync(join(folder, file), 'utf8'),
  });
  const byKey = (all: ReturnType<typeof complaint>[]) =>
    new Map(all.map((it) => [`${source} ${it.file} ${it.link}`, it]));
  const report = JSON.parse(ours) as Record<'findings' | 'unchecked', { file: string; target?: string }[]>;
  const complaintsIn = (items: typeof report.findings) =>
    byKey(
      items.map(({ file, target = '' }) =>
        complaint(file, new URL(target.startsWith('/') ? base + target : target, `${base}/${file}`).href),
      ),
    );
  const unchecked = complaintsIn(report.unchecked.filter(({ target }) => !target?.includes('%')));
  const { error_map: errors } = JSON.parse(theirs) as { error_map: Record<string, { url: string }[]> };
  return {
    steward: complaintsIn(report.findings),
    lychee: byKey(
      Object.entries(errors).flatMap(([path, all]) =>
        all.map(({ url }) => {
          const it = complaint(path.slice(folder.length + 1), url);
          return { ...it, isUnchecked: unchecked.has(`${source} ${it.file} ${it.link}`) };
        }),
      ),
    ),
  };
}

export function* agreementRows(results: ReturnType<typeof complaintsOf>[]): Generator<Row> {
  const all = {
    steward: new Map(results.flatMap((it) => [...it.steward])),
    lychee: new Map(results.flatMap((it) => [...it.lychee])),
  };
  const both = [...all.steward.keys()].filter((key) => all.lychee.has(key)).length;
  yield {
    measure: 'Broken links in ten packages',
    steward: String(all.steward.size),
    baseline: `${all.lychee.size} by lychee`,
    result: `${both} in common`,
  };

  let unexplained = 0;
  for (const [who, other] of [
    ['lychee', 'steward'],
    ['steward', 'lychee'],
  ] as const) {
    let rest = [...all[who]].filter(([key]) => !all[other].has(key));
    for (const [why, applies] of explanations[who]) {
      const count = String(rest.filter(([, it]) => applies(it)).length);
      rest = rest.filter(([, it]) => !applies(it));
      yield {
        measure: why,
        steward: who === 'steward' ? count : '0',
        baseline: who === 'lychee' ? count : '0',
        result: '',
      };
    }
    for (const [key] of rest) console.error(`  only ${who}: ${key}`);
    unexplained += rest.length;
  }
  yield {
    measure: 'Differences with no explanation',
    steward: String(unexplained),
    baseline: '',
    result: '',
    target: { text: 'none', met: unexplained === 0 },
  };
}
