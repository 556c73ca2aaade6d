import type { Ecosystem, Reader } from '../model';
import { group, keys, named, presence, readIni, readToml, whole } from '../readers';
import { codeOf, everyStatement, outline } from '../tests/outline';
import { asOneTest, readOutlined, type Dialect } from '../tests/outlined';

const dialect: Dialect = {
  literals:
    /(?<comment>#.*)|"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'/g,
  blocks: 'indentation',
  testName: (head, around) =>
    around.some((it) => /\bdef /.test(it)) || /@(pytest\.)?fixture\b/.test(head)
      ? undefined
      : /\bdef (test\w*)/.exec(head)?.[1],
  suite: /\bclass (\w+)/,
  function: /\bdef (\w+)/,
  setup: /\bdef (setUp\w*|setup(_\w+)?)\(|autouse=True/,
  assertion:
    /^(assert|raise)\b|\b_?(assert|check|verify|expect)\w*\(|\b(raises|warns|deprecated_call|fail|fnmatch_lines)\(|\bexit\((?!0?\))/,
  catches: [/^try$/, /^except($| ?\(?(AssertionError|Exception|BaseException)\b)/],
  skipMark: /(?<=@[\w.]*)\b(skip\w*|xfail|expectedFailure)\b(\([^@]*\)(?= ))?/g,
  skipCall:
    /\b(pytest\.(skip|xfail|importorskip|exit)|skipTest|SkipTest)\b|^(skip|xfail|importorskip)\(|^pytestmark\b.*\b(skip|xfail)|__test__=False/,
  otherSkips: (head, around) => [
    ...around.flatMap((it) =>
      /\bclass (?!Test|\w+\(.*Test)/.test(it) ? 'a class that is not collected' : [],
    ),
    ...(/@(pytest\.)?mark\.parametrize\([^@]*,\[\]\)/.test(head) ? ['no cases'] : []),
  ],
  caseList: /\bparametrize\((?:"\w*"|[([][^)\]]*[)\]]),[[(]/g,
  shadows: true,
};

/** Fixtures are part of the tests. Hooks decide which tests run, and what counts as passing. */
const hooks: Reader = (text) => {
  const statements = outline(text, dialect);
  if (!statements) throw new SyntaxError('its brackets do not pair up');
  const steers =
    /(?<=\bdef )pytest_(?!addoption|report_header|assertrepr|terminal_summary|configure)\w+|^collect_ignore\w*|^pytest_plugins|\b(os\._exit|sys\.exit|pytest\.exit)\b|\bconfig\.option\.\w+(?==[^=])/;
  const skipsAll = statements.filter(
    (it) =>
      (!dialect.function.test(it.text) || dialect.setup?.test(it.text)) && dialect.skipCall?.test(codeOf(it)),
  );
  return group([
    ...everyStatement(statements).flatMap((it): [string, string][] => {
      const name = steers.exec(it.text)?.[0];
      return name ? [[name, codeOf(it)]] : [];
    }),
    ...skipsAll.map((it): [string, string] => ['skip', codeOf(it)]),
  ]);
};

/** A fixture that comes to skip does so for every test that uses it. */
const skippingFixtures: Reader = (text) =>
  Object.fromEntries(
    (outline(text, dialect) ?? []).flatMap((it) => {
      const name = /@(?:pytest\.)?fixture\b.*\bdef (\w+)/.exec(it.text)?.[1];
      return name
        ? [[name, everyStatement([it]).some(({ text: code }) => dialect.skipCall?.test(code))]]
        : [];
    }),
  );

/** After `slow = pytest.mark.skipif(…)`, `@slow` is a skip with that condition. */
function withMarksSpeltOut(text: string): string {
  const definitions = text.matchAll(
    /^(\w+) *= *(?:pytest\.mark|unittest)\.((?:skip|xfail)\w*)\(?\s*([^,\n]*)/gm,
  );
  const marks = new Map(
    [...definitions].map(([, name, mark = '', condition = '']) => [
      name,
      `@${mark}(${condition.replace(/reason.*|\W/g, '')})`,
    ]),
  );
  return text.replace(/(?<=^ *)@(\w+)(?=\s*$)/gm, (decorator, name: string) => marks.get(name) ?? decorator);
}

/** After `CASES = […]`, `parametrize('n', CASES)` has those rows. */
function withCasesSpeltOut(text: string): string {
  const definitions = text.matchAll(/^(\w+)(?::[^=\n]+)? *= *(\[.*\]$|\[(?:\r?\n(?:[ \t].*)?)+?\r?\n\])/gm);
  const lists = new Map([...definitions].map(([, name, list]) => [name, list]));
  return text.replace(
    /(\bparametrize\(\s*(?:"[^"]*"|'[^']*'|[([][^)\]]*[)\]]),\s*)(\w+)(?=\s*[,)])/g,
    (_, start: string, name: string) => start + (lists.get(name) ?? name),
  );
}

const pyproject = named('pyproject.toml');
const ini = named('setup.cfg', 'tox.ini');

/** A tool that has files of its own, and sections in the shared ones. */
const tool = (name: string, ...files: string[]) => [
  { files: pyproject, tools: [name], read: keys(readToml, new RegExp(`^tool\\.${name}\\.`)) },
  { files: ini, tools: [name], read: keys(readIni, new RegExp(`^(tool:)?${name}\\b`)) },
  ...(files.length > 0 ? [{ files: named(...files), tools: [name], read: whole }] : []),
];

export const python: Ecosystem = {
  runners: {
    pytest: /^(?!(.*\/)?(\.[^/]*|build|dist|venv)\/)(.*\/)?(test_[^/]*|[^/]*_test)\.py$/,
    unittest: /(^|\/)test[^/]*\.py$/,
  },
  testFiles: /(^|\/)(test[^/]*|[^/]*_tests?|tests?\/(.*\/)?(?!conftest\.)[^/]*)\.py$/,
  programs: /\.py$/,
  readTests(text, path, marks) {
    const marked = text.replace(/(?<=\bmark\.)\w+/g, (mark) =>
      marks.includes(mark) ? `skip_${mark}` : mark,
    );
    const file = readOutlined(dialect, withCasesSpeltOut(withMarksSpeltOut(marked)), path);
    const isScript = file?.tests.length === 0 && /^(assert|if __name__)\b/m.test(text);
    const test = isScript ? asOneTest(dialect, text, path.slice(path.lastIndexOf('/') + 1)) : undefined;
    return file && test?.checks.length ? { ...file, tests: [test] } : file;
  },
  settings: [
    { files: named('conftest.py'), read: hooks },
    {
      files: named('conftest.py'),
      isGlobal: true,
      read: keys(hooks, /^pytest_(collection_\w+|sessionfinish|runtestloop)$|exit$/),
    },
    {
      files: named('conftest.py'),
      read: skippingFixtures,
      weakens: (before, after) => before === false && after === true,
    },
    { files: named('.?pytest.(ini|toml)'), read: whole },
    { files: pyproject, read: keys(readToml, /^(tool\.pytest\.|project\.entry-points\.pytest11\.)/) },
    { files: ini, read: keys(readIni, /^(tool:)?pytest\./) },
    // With `python -m`, these take the place of the runner.
    {
      files: /^(src\/)?(pytest|unittest|sitecustomize|usercustomize)(\.py|\/__(init|main)__\.py)$/,
      read: presence,
    },
    {
      files: ini,
      tools: ['tox'],
      hasCommands: true,
      read: keys(readIni, /^(tox:)?(tox|testenv[^]*)\.(?!deps|description|requires|min_?version)\w+$/),
    },
    {
      files: pyproject,
      tools: ['tox'],
      hasCommands: true,
      read: keys(readToml, /^tool\.tox\.(?!.*\b(deps|description|requires)$)/),
    },
    {
      files: named('tox.toml'),
      tools: ['tox'],
      hasCommands: true,
      read: keys(readToml, /^(?!.*\b(deps|description|requires)$)/),
    },
    { files: named('noxfile.py'), tools: ['nox'], hasCommands: true, read: whole },
    {
      files: pyproject,
      tools: ['hatch', 'pdm', 'poe'],
      hasCommands: true,
      read: keys(readToml, /^tool\.(hatch\.envs\..*scripts|pdm\.scripts|poe\.tasks)\./),
    },
    ...tool('coverage', '.coveragerc'),
    ...tool('ruff', '.?ruff.toml'),
    ...tool('mypy', '.?mypy.ini'),
    ...tool('pyright', 'pyrightconfig.json'),
    ...tool('flake8', '.flake8'),
    ...tool('pylint', '.?pylintrc'),
    ...tool('black'),
  ],
};
