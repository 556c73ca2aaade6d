import type { Ecosystem, Reader } from '../model';
import { items, keys, leavesOf, lines, named, presence, readJson, unlessAdded, whole } from '../readers';
import { readJavaScript } from '../tests/javascript';

const SCRIPT = '[cm]?[jt]sx?';
const ANY = `(${SCRIPT}|json[c5]?|ya?ml)`;
const bySuffix = /[.](test|spec)\.[cm]?[jt]sx?$/;
const manifest = named('package.json');

const runners = {
  node: /(^|\/)(test\/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?[jt]s$/,
  jest: /(^|\/)__tests__\/|(^|[./])(test|spec)\.[cm]?[jt]sx?$/,
  vitest: bySuffix,
  playwright: bySuffix,
  mocha: /(^|\/)test\/[^/]*$/,
  ava: /(^|\/)(tests?|__tests__)\/(?!(.*\/)?(_|helpers?\/))|(^|[./])(test|spec)\.|(^|\/)test-/,
  tap: /(^|\/)(tests?|__tests__)\/|(^|[./])(tests?|spec)\./,
  jasmine: /(^|\/)spec\/.*spec\./i,
  borp: bySuffix,
};

/** A runner that is installed from elsewhere than the registry may be any program. */
const replacedRunners: Reader = (text) =>
  Object.fromEntries(
    leavesOf(readJson(text)).filter(
      ([key, version]) =>
        /^(\w*[dD]ependencies|overrides|resolutions|pnpm\.overrides)\./.test(key) &&
        Object.hasOwn(runners, key.slice(key.lastIndexOf('.') + 1)) &&
        /^(?!workspace:|catalog:).*[:/]/.test(String(version)),
    ),
  );

export const javascript: Ecosystem = {
  runners,
  testFiles:
    /((^|\/)(tests?|spec|e2e|__tests?__)\/.*|(^|[/._-])(tests?|spec|cy)|(^|\/)test-[^/]*)\.[cm]?[jt]sx?$/,
  programs: /\.[cm]?[jt]sx?$/,
  readTests: readJavaScript,
  settings: [
    {
      files: named(
        `(jest|vitest|ava|playwright|cypress|karma)(.[\\w-]+)?.(conf|config|workspace|projects).${ANY}`,
      ),
      read: whole,
    },
    {
      files: named(`.(mocharc|taprc|borp)(.${ANY})?`, 'mocha.opts', 'jasmine.(json|mjs)', 'node.config.json'),
      read: whole,
    },
    {
      files: named(`(jest|vitest)[.-]setup.${SCRIPT}`, `setupTests.${SCRIPT}`),
      read: (text) => ({
        '': text.match(/process\.exit\w*|\b(global\w*)\.(it|test|describe|expect)\s*=/g) ?? undefined,
      }),
    },
    {
      files: named(`vite.config.${SCRIPT}`),
      tools: ['vitest'],
      read: (text) => (/\btest\s*:/.test(text) ? whole(text.slice(text.search(/\btest\s*:/))) : {}),
    },
    { files: manifest, read: keys(readJson, /^(jest|mocha|ava|tap)(\.|$)/) },
    { files: manifest, read: replacedRunners },
    { files: manifest, read: items(readJson, /^workspaces(\.packages)?$/), weakens: unlessAdded },
    {
      files: named('pnpm-workspace.yaml'),
      read: (text) =>
        Object.fromEntries(
          (
            /^packages:.*(\n[\s#-].*)*/m
              .exec(text.replaceAll('\r', ''))?.[0]
              .match(/(?<=^\s*- *['"]?)[^'"\s]+/gm) ?? []
          ).map((it) => [it, true]),
        ),
      weakens: unlessAdded,
    },
    {
      files: named('.npmrc', '.yarnrc(.yml)?', 'pnpm-workspace.yaml'),
      read: lines(
        /^(script-?shell|shell-?emulator|ignore-?scripts|if-?present|node-?options|workspaces?\b|include-?workspace-?root|enable-?pre-?post-?scripts|yarn-?path|filter|(no-)?bail|- *['"]?!)/i,
      ),
    },
    { files: named('bunfig.toml'), read: whole, tools: ['bun'] },
    { files: /(^|\/)node_modules\/\.bin\/[^/]+$/, read: presence },
    { files: named('turbo.jsonc?'), tools: ['turbo'], read: keys(readJson, /^(tasks|pipeline)\./) },
    {
      files: named('nx.json', 'project.json'),
      tools: ['nx'],
      read: keys(readJson, /^(targets|targetDefaults)\.(test|lint|typecheck)/),
    },
    { files: named(`.(nycrc|c8rc)(.${ANY})?`, `(nyc|c8).config.${ANY}`), tools: ['nyc', 'c8'], read: whole },
    { files: manifest, tools: ['nyc', 'c8'], read: keys(readJson, /^(nyc|c8)\./) },
    {
      files: named('[tj]sconfig[\\w.-]*.json'),
      tools: ['tsc', 'tsgo', 'vue-tsc'],
      read: keys(
        readJson,
        /^(extends|exclude|compilerOptions\.(strict|no(?!Emit$)|allow|skip|check|exact|always|useUnknown|suppress))/,
      ),
    },
    {
      files: named('[tj]sconfig[\\w.-]*.json'),
      tools: ['tsc', 'tsgo', 'vue-tsc'],
      read: items(readJson, /^(include|files)$/),
      weakens: unlessAdded,
    },
    {
      files: named(`eslint.config.${SCRIPT}`, `.eslintrc(.${ANY})?`, '.eslintignore'),
      tools: ['eslint'],
      read: whole,
    },
    {
      files: manifest,
      tools: ['eslint', 'xo', 'standard'],
      read: keys(readJson, /^(eslintConfig|eslintIgnore|xo|standard)(\.|$)/),
    },
    {
      files: named(`prettier.config.${SCRIPT}`, `.prettierrc(.${ANY})?`, '.prettierignore'),
      tools: ['prettier'],
      read: whole,
    },
    {
      files: named('biome.jsonc?', '.oxlintrc.json'),
      tools: ['biome', 'oxlint'],
      read: keys(readJson, /^(?!\$schema)/),
    },
  ],
};
