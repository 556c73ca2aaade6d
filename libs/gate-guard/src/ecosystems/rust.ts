import type { Ecosystem, Reader } from '../model';
import { isRecord, items, keys, named, readToml, unlessAdded, whole } from '../readers';
import { readOutlined, type Dialect } from '../tests/outlined';

const dialect: Dialect = {
  literals:
    /(?<comment>\/\/.*|\/\*(?:\/\*[^]*?\*\/|[^])*?\*\/)|\b[bc]?r(#*)"[^]*?"\2|"(?:\\[^]|[^"\\])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'/gu,
  blocks: 'braces',
  testName: (head) =>
    (/#\[(\w+::)*(test|rstest|test_case|quickcheck|\w+_test)\b/.test(head)
      ? /\bfn (\w+)/.exec(head)?.[1]
      : undefined) ?? /(?:^|\] ?)\w*test\w*!\((\w+),/.exec(head)?.[1],
  suite: /\bmod (\w+)/,
  function: /\bfn (\w+)|\|$/,
  assertion: /\b\w*(assert|check|verify|eqnice)\w*!?\(|\b(panic|unreachable)!/,
  failure: /\.(unwrap|expect)(_err)?\(|\?$/,
  skipMark: /#\[(ignore|should_panic)\b|#\[cfg(?!\(test\))(\(|_attr\([^\]]*\bignore\b)[^\]]*\]/g,
  skipCall: /^#!\[cfg\((?!test\))[^\]]*\]/,
  caseList: /\bfor [^{]* in ?&?\[/g,
  link: (statement, path) =>
    /#\[cfg\(test\)\]/.test(statement) || /(^|\/)tests\//.test(path) || /\bmod tests?$/.test(statement)
      ? /\bmod (\w+)$/.exec(statement)?.[1]
      : undefined,
};

const manifest = named('Cargo.toml');

/** The targets that are not tested in the usual way. */
const targets: Reader = (text) => {
  const parsed = readToml(text);
  const all = isRecord(parsed) ? [parsed.test, parsed.bin].flat().filter(isRecord) : [];
  const tests = isRecord(parsed) ? [parsed.test].flat() : [];
  return Object.fromEntries(
    all.flatMap((target) =>
      ['test', 'harness', ...(tests.includes(target) ? ['required-features'] : [])].map((key) => [
        `${String(target.name)}.${key}`,
        target[key],
      ]),
    ),
  );
};

const listedTests: Reader = (text) => {
  const parsed = readToml(text);
  const tests = isRecord(parsed) ? [parsed.test].flat().filter(isRecord) : [];
  return Object.fromEntries(tests.map(({ name, path }) => [`test.${String(name)}`, path ?? '']));
};

export const rust: Ecosystem = {
  runners: { cargo: /^(?!(.*\/)?(examples|benches)\/)/ },
  testFiles: /\.rs$/,
  readTests: (text, path) =>
    /test|\bmod\b/.test(text) ? readOutlined(dialect, text, path) : { tests: [], silencers: [] },
  isLinked(path, texts) {
    const name = /([^/]*)(\/mod)?\.rs$/.exec(path)?.[1] ?? '';
    const isRoot = /(^|\/)(tests\/[^/]*|bin\/[^/]*|main|lib)\.rs$/.test(path);
    return (
      isRoot ||
      texts.some(
        (text) => text.includes(`mod ${name};`) || text.includes(`${name}.rs"`) || text.includes('automod'),
      )
    );
  },
  settings: [
    {
      files: manifest,
      read: keys(
        readToml,
        /^(package\.autotests|lib\.(test|doctest|harness)|workspace\.(exclude|default-members))$/,
      ),
    },
    { files: manifest, read: targets },
    { files: manifest, read: listedTests, weakens: unlessAdded },
    { files: manifest, read: items(readToml, /^workspace\.members$/), weakens: unlessAdded },
    {
      files: named('.cargo/config(.toml)?'),
      read: keys(readToml, /^(alias|env)\.|\.(runner|rustc|rustc-wrapper|rustflags|rustdocflags)$/),
    },
    { files: named('.config/nextest.toml'), tools: ['nextest'], read: whole },
    { files: manifest, tools: ['clippy'], read: keys(readToml, /^(workspace\.)?lints\./) },
    { files: named('.?clippy.toml'), tools: ['clippy'], read: whole },
    { files: named('.?rustfmt.toml'), tools: ['fmt', 'rustfmt'], read: whole },
  ],
};
