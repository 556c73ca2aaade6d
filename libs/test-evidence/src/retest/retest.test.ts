import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { filesIn, listOf, presentIn, retestCommand, type FailedTest } from '..';
import { checkout } from '../checkout.fixture';

const failed = (runner: string, file: string, name = 'adds'): FailedTest => ({
  runner,
  file,
  name,
  selector: name,
  marker: name,
});
const scripts = (all: object) => JSON.stringify({ name: 'shop', scripts: all });
const PROGRAMS = [
  'jest',
  'pytest',
  'npx',
  'npm',
  'uv',
  'go',
  'mvn',
  'cargo',
  'make',
  'tsc',
  'eslint',
  'build',
];

/** Runs the retest with programs that only say how they were called. */
function callsOf(gate: string, tests: FailedTest[], sources: Record<string, string> = {}) {
  const echo = '#!/bin/sh\necho "${OWN:+OWN=$OWN }${0##*/}" "$@"\n';
  const { root } = checkout({
    ...Object.fromEntries(PROGRAMS.map((name) => [`bin/${name}`, echo])),
    ...Object.fromEntries(tests.map(({ file }) => [file, ''])),
    ...sources,
  });
  for (const name of PROGRAMS) chmodSync(join(root, 'bin', name), 0o755);
  const command = retestCommand(gate, tests, filesIn(root));
  if (command === undefined) return undefined;
  const output = execFileSync('/bin/sh', ['-c', command], {
    cwd: root,
    env: { PATH: `${root}/bin:/usr/bin:/bin` },
  });
  return String(output)
    .trim()
    .split('\n')
    .map((line) => line.replace(/ --runTestsByPath.*/, ''));
}

const js = [failed('jest', 'test/a.test.js')];
const py = [failed('pytest', 'tests/test_a.py')];

test.each<[string, Record<string, string>, string[] | undefined]>([
  ['export OWN=1\n(\njest\n) && echo passed', {}, ['OWN=1 jest ./test/a.test.js']],
  [
    'eslint . && tsc --noEmit && tsc -b && build; npx jest --ci test -t x',
    {},
    ['tsc -b', 'build', 'npx jest ./test/a.test.js --ci'],
  ],
  ['if true; then OWN=2; export OWN; fi; jest 2>&1 | cat || exit 1', {}, ['OWN=2 jest ./test/a.test.js']],
  ['cd test && jest --maxWorkers 2 --rootDir ..', {}, ['jest ./a.test.js --maxWorkers 2 --rootDir ..']],
  [
    'OWN=3 npm test -- --ci',
    {
      'package.json': scripts({
        pretest: 'build && npm run lint',
        test: 'npm run unit --',
        unit: 'jest',
        posttest: 'tsc',
      }),
    },
    ['OWN=3 build', 'OWN=3 jest ./test/a.test.js --ci'],
  ],
  [
    'yarn test',
    {
      'package.json': scripts({
        test: 'run-s "t:*"',
        't:e2e': 'jest e2e',
        't:unit': 'OWN=$npm_package_name jest test',
      }),
    },
    ['OWN=shop jest ./test/a.test.js'],
  ],
  ['npm test', { 'package.json': scripts({ test: 'npm test' }) }, undefined],
  ['npm test', { 'package.json': '{' }, undefined],
  ['npm install jest && npx jest', {}, ['npm install jest', 'npx jest ./test/a.test.js']],
  [`jest "${'$(a)'.repeat(50)}`, {}, undefined],
  ['echo jest', {}, undefined],
  ['./run-tests.sh', {}, undefined],
  ['cd "$SOMEWHERE" && jest', {}, undefined],
  [
    'make test',
    { Makefile: 'export OWN = 4\nJEST := jest\ntest: deps lint\n\t@$(JEST) $(ARGS)\n' },
    ['OWN=4 make deps', 'OWN=4 jest ./test/a.test.js'],
  ],
  ['make test', { Makefile: 'test:\n\tjest $(shell cat flags)\n' }, undefined],
])('the gate %j with %j', (gate, sources, calls) => {
  expect(callsOf(gate, js, sources)).toEqual(calls);
});

test('npm is not left out where its settings shape a script', () => {
  const sources = { 'package.json': scripts({ test: 'jest' }), '.npmrc': 'node-options=--expose-gc\n' };

  expect(callsOf('npm test', js, sources)?.[0]).toMatch(/^npm exec -c/);
});

test.each([
  [
    'uv run pytest --runslow tests -m fast -c setup.cfg',
    py,
    'uv run pytest --runslow -m fast -c setup.cfg ./tests/test_a.py::adds',
  ],
  [
    'go vet ./... && go test -race -tags db -run X ./...',
    [failed('go', 'a/a_test.go', 'TestA/b+')],
    'go test -race -tags db -run ^TestA$/^b\\+$ ./a',
  ],
  [
    'cargo test -p shop slow -- --test-threads 1',
    [failed('cargo', 'src/lib.rs')],
    'cargo test -p shop --no-fail-fast -- --test-threads 1 --exact adds',
  ],
])('`%s` keeps its flags and loses its filters', (gate, tests, call) => {
  expect(callsOf(gate, tests)).toEqual([call]);
});

test("each test goes to its own runner, and Maven's later phases are left out", () => {
  const tests = [...py, failed('maven', 'src/ATest.java', 'ATest#adds')];

  expect(callsOf('jest && pytest && mvn -B clean verify -Pci', tests)).toEqual([
    'pytest ./tests/test_a.py::adds',
    expect.stringMatching(/^mvn -B -Pci test .* -Dtest=ATest#adds$/),
  ]);
});

test('many long names make a command that can still be started', () => {
  const tests = Array.from({ length: 100 }, (_, n) => failed('jest', 'a.test.js', `${n}${"'".repeat(499)}`));

  expect(callsOf('OWN=1 npm test', tests, { 'package.json': scripts({ test: 'jest' }) })).toEqual([
    'OWN=1 jest ./a.test.js',
  ]);
});

test('a test whose file or text a tree lacks is left out', () => {
  const tests = [
    failed('jest', 'a.js'),
    failed('jest', 'a.js', 'new'),
    failed('jest', 'b.js'),
    failed('junit', ''),
  ];

  expect(presentIn(filesIn(checkout({ 'a.js': 'adds' }).root), tests)).toEqual([tests[0], tests[3]]);
});

test('the list has one line for each test', () => {
  expect(listOf([failed('jest', 'a.js', 'a\tb\nc\\n'), failed('jest', 'b.js', '')])).toBe(
    'a.js\ta\\tb\\nc\\\\n\nb.js\t\n',
  );
});
