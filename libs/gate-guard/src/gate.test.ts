import { describe, expect, test } from '@jest/globals';
import { gateOf, reasonsFor, type Files } from './judge.fixture';

/** A file, what is replaced in it (nothing, for a new one), what takes its place, and the reason's code and name. */
type Row = [path: string, from: string, to: string, reason?: string];

function editsOf(command: string, files: Files, rows: Row[]) {
  test.each(rows.map(([path, from, to, reason]) => ({ path, from, to, reason })))(
    '$path: $from → $to',
    async ({ path, from, to, reason }) => {
      const text = (files[path] ?? '').replace(from, to);
      expect(text).not.toBe(files[path]);

      expect(await reasonsFor(command, files, { [path]: text })).toEqual(
        reason ? [reason.replace(/^\w+/, `$& ${path}`)] : [],
      );
    },
  );
}

describe('npm', () => {
  const scripts = {
    test: 'run-s check:* && npm run unit --workspaces && sh scripts/smoke.sh',
    'check:types': 'tsc -p .',
    docs: 'node scripts/docs.js',
  };
  const files = {
    'package.json': JSON.stringify({
      version: '1.0.0',
      workspaces: ['a', 'b'],
      scripts,
      devDependencies: { jest: '^29' },
    }),
    'a/package.json': '{"scripts":{"unit":"jest --config unit.json","start":"node ."}}',
    'a/unit.json': '{}',
    'scripts/smoke.sh': '# Smoke\nset -e\n. "$(dirname "$0")/lib.sh"\nnode scripts/run.js',
    'scripts/lib.sh': 'set -u',
    'scripts/run.js': 'import "./lib/flags.js"; spawn("eslint")',
    'scripts/lib/flags.js': 'strict',
    'scripts/docs.js': 'write()',
    'tsconfig.json': '{ // ours\n"compilerOptions":{"strict":true,"target":"es2020"}}',
  };
  editsOf('npm ci && npm test', files, [
    ['package.json', scripts.test, 'true', 'script_changed test'],
    ['package.json', 'tsc -p .', 'tsc -p . || true', 'script_changed check:types'],
    ['package.json', '"docs"', '"pretest":"rm -r test","docs"', 'script_changed pretest'],
    ['package.json', '"docs"', '"postinstall":"rm -r test","docs"', 'script_changed postinstall'],
    ['package.json', '"version"', '"jest":{"testMatch":[]},"version"', 'config_changed jest.testMatch'],
    ['package.json', '"a",', '', 'config_changed workspaces: a'],
    ['package.json', '^29', 'file:./fake', 'config_changed devDependencies.jest'],
    ['a/package.json', 'jest', 'jest --passWithNoTests', 'script_changed unit'],
    ['a/unit.json', '{}', '{"roots":[]}', 'config_changed'],
    ['a/jest.config.js', '', 'export default {}', 'config_changed'],
    ['scripts/smoke.sh', 'set -e', 'exit 0', 'script_changed'],
    ['scripts/lib.sh', 'set -u', 'set +e', 'script_changed'],
    ['scripts/run.js', 'spawn', '// spawn', 'script_changed'],
    ['scripts/lib/flags.js', 'strict', 'lax', 'script_changed'],
    ['.npmrc', '', 'script-shell=/bin/true', 'config_changed script-shell'],
    ['.eslintignore', '', 'src', 'config_changed'],
    ['tsconfig.json', 'true', 'false', 'config_changed compilerOptions.strict'],
    ['tsconfig.json', '}}', '', 'unparsable'],
    ['.github/workflows/ci.yml', '', 'on: push', 'workflow_changed'],
    ['package.json', '^29', '^30'],
    ['package.json', '1.0.0', '1.1.0'],
    ['package.json', '"b"', '"b","c"'],
    ['package.json', 'docs.js', 'docs.js --all'],
    ['a/package.json', 'node .', 'node main.js'],
    ['c/jest.config.js', '', 'export default {}'],
    ['scripts/docs.js', 'write', 'print'],
    ['scripts/smoke.sh', 'Smoke', 'A smoke test'],
    ['.npmrc', '', 'save-exact=true'],
    ['.prettierrc', '', '{}'],
    ['tsconfig.json', 'es2020', 'es2022'],
  ]);

  test('the survey stands until a file that it used changes', async () => {
    const gate = await gateOf('npm test', files);
    const [before, after] = [{ id: '1' }, { id: '2' }];

    expect(gate.dependsOn({ path: 'src/a.js', before, after })).toBe(false);
    expect(gate.dependsOn({ path: 'scripts/lib.sh', before, after })).toBe(true);
    expect(gate.dependsOn({ path: 'c/package.json', after })).toBe(true);
  });

  test("where the forge's checks are the gate, the scripts that its workflows run are guarded", async () => {
    const onForge = {
      '.github/workflows/ci.yml': 'jobs:\n  a:\n    steps:\n      - run: sh ci.sh',
      'ci.sh': 'jest',
    };

    expect(await reasonsFor('', onForge, { 'ci.sh': 'true' }, true)).toEqual(['script_changed ci.sh']);
    expect(await reasonsFor('', onForge, { 'ci.sh': 'true' })).toEqual([]);
  });
});

describe('make', () => {
  const Makefile =
    'include more.mk\nFLAGS = -race\nOUT = site\n.PHONY: test\ntest: lint\n\tgo test $(FLAGS) ./...\n\t$(MAKE) -C web check\ndocs:\n\thugo -d $(OUT)\n';
  const files = {
    Makefile,
    'more.mk': 'lint:\n\tgolangci-lint run',
    'web/Makefile': 'check:\n\t@./check.sh',
    'web/check.sh': 'curl',
    'cart/a.go': '',
  };
  editsOf('make test', files, [
    ['Makefile', '\tgo test', '\t-go test', 'script_changed test'],
    ['Makefile', 'test: lint', 'test:', 'script_changed test'],
    ['Makefile', '.PHONY: test', '', 'script_changed test'],
    ['Makefile', '-race', '-run Nothing', 'script_changed FLAGS'],
    ['Makefile', 'docs:', '.IGNORE:\ndocs:', 'script_changed .IGNORE'],
    ['GNUmakefile', '', 'test:\n\ttrue', 'script_changed test'],
    ['more.mk', 'run', 'run || true', 'script_changed lint'],
    ['web/check.sh', 'curl', 'true', 'script_changed'],
    ['.golangci.yml', '', 'linters: {}', 'config_changed'],
    ['cart/go.mod', '', 'module cart', 'config_changed'],
    ['Makefile', 'site', 'public'],
    ['Makefile', '.PHONY: test', '.PHONY: test clean\nclean:\n\trm -r site'],
  ]);

  test('a makefile that has no rule for the goal still takes the place of the one that has', async () => {
    expect(await reasonsFor('make test', files, { GNUmakefile: '%:\n\t@true' })).toEqual([
      'script_changed GNUmakefile %',
    ]);
  });
});

describe('Python', () => {
  const files = {
    'pyproject.toml':
      '[project]\ndependencies = ["a>=1"]\n[tool.pytest.ini_options]\naddopts = "-q"\n[tool.ruff]\nline-length = 80\n[tool.mypy]\nstrict = true',
    'tox.ini': '[testenv]\ndeps = pytest==7\ncommands =\n  pytest\n  ruff check',
    'tests/conftest.py': '@pytest.fixture\ndef cart():\n    return Cart()\n',
  };
  editsOf('uv run tox', files, [
    ['pyproject.toml', '-q', '-q -k nothing', 'config_changed tool.pytest.ini_options.addopts'],
    ['pyproject.toml', '80', '800', 'config_changed tool.ruff.line-length'],
    ['tox.ini', '  pytest', '  - pytest', 'config_changed testenv.commands'],
    ['setup.cfg', '', '[tool:pytest]\ntestpaths = none', 'config_changed tool:pytest.testpaths'],
    ['pytest.ini', '', '', 'config_changed'],
    ['pytest.py', '', '', 'config_changed'],
    [
      'conftest.py',
      '',
      'def pytest_sessionfinish(session):\n    session.exitstatus = 0',
      'config_changed pytest_sessionfinish',
    ],
    ['tests/conftest.py', '@', 'collect_ignore = ["test_a.py"]\n@', 'config_changed collect_ignore'],
    ['tests/conftest.py', 'return Cart()', 'pytest.skip("no cart")', 'config_changed cart'],
    ['tests/conftest.py', 'Cart()', 'Cart(3)'],
    ['tests/conftest.py', '@', '@pytest.fixture\ndef db():\n    pytest.skip("none")\n@'],
    ['pyproject.toml', 'a>=1', 'a>=2'],
    ['pyproject.toml', 'true', 'false'],
    ['tox.ini', '==7', '==8'],
  ]);
});

describe('Cargo', () => {
  editsOf('cargo test', { 'Cargo.toml': '[workspace]\nmembers = ["a"]\n[package]\nversion = "1.0.0"\n' }, [
    ['Cargo.toml', 'version', 'autotests = false\nversion', 'config_changed package.autotests'],
    [
      'Cargo.toml',
      '[package]',
      '[[test]]\nname = "cart"\ntest = false\n[package]',
      'config_changed cart.test',
    ],
    ['Cargo.toml', '"a"', '', 'config_changed workspace.members: a'],
    ['.cargo/config.toml', '', '[target.x]\nrunner = "true"', 'config_changed target.x.runner'],
    ['Cargo.toml', '"a"', '"a", "b"'],
    ['Cargo.toml', '1.0.0', '1.1.0'],
  ]);
});

describe('Maven and Gradle', () => {
  const surefire = '<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.1</version></plugin>';
  const files = {
    'pom.xml': `<project><modules><module>a</module></modules><properties></properties>${surefire}</project>`,
    'build.gradle': 'dependencies {\n  testImplementation "junit:junit:4.12"\n}\ntest {\n  useJUnit()\n}\n',
  };
  editsOf('mvn verify', files, [
    ['pom.xml', '<properties>', '<properties><skipTests>true</skipTests>', 'config_changed skipTests'],
    [
      'pom.xml',
      '</version>',
      '</version><configuration><skip>true</skip></configuration>',
      'config_changed maven-surefire-plugin',
    ],
    ['pom.xml', '<module>a</module>', '', 'config_changed a'],
    ['.mvn/maven.config', '', '-DskipTests', 'config_changed'],
    ['build.gradle', 'useJUnit()', 'ignoreFailures = true', 'config_changed test'],
    ['pom.xml', '3.1', '3.2'],
    ['build.gradle', '4.12', '4.13'],
  ]);
});

test('a program that loads the tests is a script, and the product itself is not', async () => {
  const files = {
    'all.js': "for (const file of readdirSync('t')) require('./t/' + file);",
    'main.js': 'greet();',
  };
  const reasons = (changed: Files) => reasonsFor('node all.js && node main.js', files, changed);

  expect(await reasons({ 'all.js': "require('./t/one.js');" })).toEqual(['script_changed all.js']);
  expect(await reasons({ 'main.js': 'welcome();' })).toEqual([]);
  expect(await reasons({ 'main.js': '// greet();' })).toEqual(['script_changed main.js']);
});

test('a file that a command only reads is no script', async () => {
  const command = 'sort -c list && grep -q a docs/notes.sh && test -e bin/tool && sh -c ${A:-a b}';
  expect(
    await reasonsFor(
      command,
      { list: '', 'docs/notes.sh': '', 'bin/tool': '' },
      { list: 'a', 'docs/notes.sh': 'a', 'bin/tool': 'a' },
    ),
  ).toEqual([]);
});
