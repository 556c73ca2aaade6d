import { fieldsOf, type Package } from '../project/packages';

const setOf = (...lines: string[]) => new Set(lines.join(' ').split(' '));

/** These read or remove the files that they are given, and run none. */
export const CHECKERS = setOf(
  'eslint oxlint oxfmt biome prettier dprint stylelint standard neostandard xo tslint jshint cspell markdownlint',
  'rimraf rm del tsc tsgo babel swc madge depcruise attw publint chokidar',
);

/** These load what they are given, or what `conventions` and `frameworks` cover, and nothing else. */
const UNDERSTOOD = setOf(
  'node nodemon tsx ts bun deno zx sh bash echo cd cp mv mkdir cat exit true test touch chmod git docker open',
  'npm pnpm yarn run concurrently turbo nx lerna wireit wait shx cpy copyfiles mkdirp serve http pm2',
  'vite vitest webpack rollup rolldown esbuild tsup tsdown parcel microbundle unbuild browserify terser',
  'jest mocha ava tap tape uvu c8 nyc playwright cypress storybook testing jsdom happy chai sinon',
  'typescript types tslib typedoc tsconfig postcss autoprefixer tailwindcss sass less globals',
  'husky lint commitlint changeset changesets semantic release patch dotenv cross vitejs',
);

const WRAPPER = /^(\w+=.*|-.*|npx|pnpx|bunx|exec|dlx|env|cross-env(-shell)?|dotenv|.*\.env.*)$/;

/** The word that a tool goes by in the names of its files: `cosmos` for react-cosmos, `sanity` for @sanity/cli. */
export function brandOf(name: string): string {
  const bare = name.replace(/^@|^(react|vue|svelte|node)-(?=\w)/, '');
  return bare.split(/[/._-]/, 1)[0]?.toLowerCase() ?? '';
}

export function isUnderstood(name: string): boolean {
  const brand = brandOf(name);
  // A bundler's plugin can bring rules of its own, such as routes from a folder.
  if (/^(vite|rollup|esbuild|babel)-plugin-/.test(name)) return false;
  return UNDERSTOOD.has(brand) || CHECKERS.has(brand);
}

export interface Command {
  script: string;
  program: string;
  words: string[];
}

/** The programs that a package's scripts run. A program of the project's own, given by its path, is none. */
export function commandsOf({ manifest }: Package): Command[] {
  const scripts = fieldsOf(manifest.scripts);
  return Object.entries(scripts).flatMap(([script, text]) =>
    String(text)
      .replace(/\bconcurrently\b.*/, (all) => all.replace(/ (?=["'][a-z])/g, ';').replace(/["']/g, ''))
      .split(/&&?|\|\|?|;/)
      .flatMap((command) => {
        const all = command
          .replace(/\w+=("[^"]*"|'[^']*')|(pnpm|yarn|npm) (?=exec|dlx)/g, '')
          .trim()
          .split(/\s+/);
        const [first = '', ...words] = all.slice(all.findIndex((word) => !WRAPPER.test(word)));
        const program = first.replace(/^.*node_modules\/\.bin\//, '');
        return /^(@[\w-]+\/)?[a-z][\w@-]*$/.test(program) ? { script, program, words } : [];
      }),
  );
}
