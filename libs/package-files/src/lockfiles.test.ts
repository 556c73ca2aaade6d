import { expect, test } from '@jest/globals';
import { acceptLockfile, planLockfile } from '.';

/** From folders beneath `node_modules` to versions. The project needs every one at the top, and `p` needs `x`. */
function npm(versions: Record<string, string>, more = {}) {
  const entries = Object.entries(versions).map(([path, version]) => [
    `node_modules/${path.replace('>', '/node_modules/')}`,
    {
      version,
      resolved: `https://r/${version}`,
      integrity: `sha512-${version}`,
      ...(path === 'p' && { dependencies: { x: '*' } }),
      ...more,
    },
  ]);
  const dependencies = Object.fromEntries(Object.keys(versions).map((name) => [name, '*']));
  const packages = { '': { name: 'a', dependencies }, ...Object.fromEntries(entries) };
  return Buffer.from(`${JSON.stringify({ lockfileVersion: 3, packages }, undefined, 2)}\n`);
}

const accept = (base, ours, theirs, result) =>
  acceptLockfile('package-lock.json', { base: npm(base), ours: npm(ours), theirs: npm(theirs) }, result);

test.each([
  [
    'both additions and a bump',
    { x: '1' },
    { x: '1', a: '1' },
    { x: '2', b: '1' },
    { x: '2', a: '1', b: '1' },
  ],
  [
    "a new package that follows the other side's bump",
    { x: '1' },
    { x: '2' },
    { x: '1', p: '1' },
    { x: '2', p: '1' },
  ],
  ['a removal', { x: '1' }, {}, { x: '1', a: '1' }, { a: '1' }],
])('%s: the result is accepted', (_, base, ours, theirs, result) => {
  expect(accept(base, ours, theirs, npm(result))).toEqual({ bytes: npm(result) });
});

test.each([
  ['b 2 would be locked, which neither side had locked', {}, { a: '1' }, { b: '1' }, { a: '1', b: '2' }],
  [
    'the change locked x 2, which would be lost',
    { x: '1' },
    { x: '1', a: '1' },
    { x: '2' },
    { x: '1', a: '1' },
  ],
  [
    'the target locked x 1, which would be lost',
    { x: '2' },
    { x: '1' },
    { x: '2', a: '1' },
    { x: '2', a: '1' },
  ],
  [
    'the change chose 2 of x for p 1, which would become 1',
    { p: '1', x: '2', 'p>x': '1' },
    { p: '1', x: '2', 'p>x': '1', a: '1' },
    { p: '1', x: '2' },
    { p: '1', x: '2', 'p>x': '1', a: '1' },
  ],
  [
    'x for p 1 would move from 1 to 2, which neither side did',
    { p: '1', x: '2', 'p>x': '1' },
    { p: '1', x: '2', 'p>x': '1', a: '1' },
    { p: '1', x: '2', 'p>x': '1', b: '1' },
    { p: '1', x: '2', a: '1', b: '1' },
  ],
])('it is refused if %s', (problem, base, ours, theirs, result) => {
  expect(accept(base, ours, theirs, npm(result))).toEqual({ problem: expect.stringContaining(problem) });
});

test.each([{ resolved: 'https://elsewhere/1' }, { integrity: 'sha512-other' }, { integrity: undefined }])(
  'the same version with %j is refused',
  (more) => {
    expect(accept({}, { a: '1' }, { b: '1' }, npm({ a: '1', b: '1' }, more))).toEqual({
      problem: expect.stringContaining('a 1 would have a source or a hash that neither side had locked'),
    });
  },
);

test('another version of the format is refused', () => {
  const result = Buffer.from(npm({ a: '1' }).toString().replace(': 3', ': 2'));

  expect(accept({}, { a: '1' }, {}, result)).toEqual({
    problem: expect.stringContaining('version 2 of the format'),
  });
});

test('the result has the line ends and the byte order mark of the sides', () => {
  const saved = (versions) => Buffer.from(`\uFEFF${npm(versions).toString().replaceAll('\n', '\r\n')}`);
  const sides = { base: saved({}), ours: saved({ a: '1' }), theirs: saved({ b: '1' }) };

  expect(acceptLockfile('package-lock.json', sides, npm({ a: '1', b: '1' }))).toEqual({
    bytes: saved({ a: '1', b: '1' }),
  });
});

test.each([
  'package-lock.json',
  'pnpm-lock.yaml',
  'yarn.lock',
  'uv.lock',
  'poetry.lock',
  'Cargo.lock',
  'go.sum',
])('a %s that is something else is refused with a reason', (path) => {
  const pointer = Buffer.from('version https://git-lfs.github.com/spec/v1\nsize 3\n');

  expect(planLockfile(path, { base: pointer, ours: pointer, theirs: pointer })).toEqual({
    problem: expect.stringMatching(/^it cannot be read \(.+\)$/),
  });
});

const npmWith = (x: object, more = {}) =>
  JSON.stringify({
    lockfileVersion: 2,
    packages: {
      '': { name: 'a', dependencies: { x: '*', y: '*' } },
      'node_modules/x': x,
      'node_modules/y': { version: '1', resolved: 'https://r/y' },
    },
    ...more,
  });
const x = { version: '1', resolved: 'https://r/x' };
const uvWith = (source: string, wheels = '') =>
  `version = 1\n[[package]]\nname = "x"\nversion = "1"\nsource = { ${source} }\nwheels = [${wheels}]\n`;
const wheel = '{ url = "https://r/x.whl", hash = "sha256:1" }';
const registry = 'registry = "https://r"';
const yarn1 = 'x@^1:\n  version "1"\n  resolved "https://r/x"\n';
const berryWith = (resolution: string, linkType: string) =>
  `__metadata:\n  version: 8\n\n"x@npm:^1":\n  version: 1\n  resolution: "${resolution}"\n  linkType: ${linkType}\n`;
const pnpmWith = (more: string) =>
  `lockfileVersion: '9.0'\npackages:\n  x@1: {}\nsnapshots:\n  x@1: {${more}}\n`;

test.each([
  ['package-lock.json', 'a link', npmWith(x), npmWith({ link: true, resolved: 'docs' })],
  [
    'package-lock.json',
    'an alias',
    npmWith(x),
    npmWith({ name: 'y', version: '1', resolved: 'https://r/y' }),
  ],
  [
    'package-lock.json',
    'a source for npm 6',
    npmWith(x, { dependencies: { x } }),
    npmWith(x, { dependencies: { x: { ...x, resolved: 'https://elsewhere' } } }),
  ],
  ['package-lock.json', 'a command', npmWith(x), npmWith({ ...x, bin: { node: 'index.js' } })],
  ['package-lock.json', 'an install script', npmWith(x), npmWith({ ...x, hasInstallScript: true })],
  ['package-lock.json', 'a need', npmWith(x), npmWith({ ...x, dependencies: { z: 'https://elsewhere' } })],
  ['package-lock.json', 'an unknown field', npmWith(x), npmWith(x, { payload: 'text' })],
  ['pnpm-lock.yaml', 'a patch', pnpmWith(''), `${pnpmWith('')}patchedDependencies: { x: docs/x.patch }\n`],
  ['pnpm-lock.yaml', 'a command', pnpmWith(''), pnpmWith('hasBin: true')],
  ['yarn.lock', 'a need', yarn1, `${yarn1}  dependencies:\n    z "https://elsewhere"\n`],
  [
    'yarn.lock',
    'a command',
    berryWith('x@npm:1', 'hard'),
    `${berryWith('x@npm:1', 'hard')}  bin:\n    node: index.js\n`,
  ],
  ['uv.lock', 'an address', uvWith(registry, wheel), uvWith(registry, wheel.replace('//r/', '//elsewhere/'))],
  ['poetry.lock', 'an unknown field', uvWith(registry), `${uvWith(registry)}payload = "text"\n`],
  ['Cargo.lock', 'a replacement', uvWith(registry), `${uvWith(registry)}replace = "y 1"\n`],
  ['uv.lock', 'a folder', uvWith(registry, wheel), uvWith('directory = "docs"')],
  [
    'uv.lock',
    'a wheel with no hash',
    uvWith(registry, wheel),
    uvWith(registry, `{ url = "https://elsewhere/x.whl" }, ${wheel}`),
  ],
  ['yarn.lock', 'a second source', yarn1, `${yarn1}  resolved "https://elsewhere"\n`],
  ['yarn.lock', 'a source in quotes', yarn1, `${yarn1}  "resolved" "https://elsewhere"\n`],
  ['yarn.lock', 'a source after another field', yarn1, `${yarn1}  uid "" resolved "https://elsewhere"\n`],
  ['yarn.lock', 'a soft link', berryWith('x@npm:1', 'hard'), berryWith('x@https://elsewhere', 'soft')],
  ['pnpm-lock.yaml', 'a link', pnpmWith(''), pnpmWith('dependencies: { y: "link:docs" }')],
])('a %s is refused for %s that no side had', (path, _, honest, altered) => {
  const check = (side: string, result: string) => {
    const bytes = Buffer.from(side);
    return acceptLockfile(path, { base: bytes, ours: bytes, theirs: bytes }, Buffer.from(result));
  };

  expect(check(honest, honest)).toEqual({ bytes: Buffer.from(honest) });
  expect(check(honest, altered)).toEqual({
    problem: expect.stringMatching(/neither side had locked|Yarn did not write/),
  });
});

test('a package that is nested without end is refused', () => {
  const result = npmWith(x, { packages: { ['a/'.repeat(100)]: {} } });

  expect(accept({}, {}, {}, Buffer.from(result))).toEqual({
    problem: 'it cannot be read (it has a package that is nested too deeply)',
  });
});

test('a lockfile past the size limit stays a conflict, and is not parsed', () => {
  const [small, large] = [Buffer.from('['), Buffer.alloc(4 * 2 ** 20 + 1, '[')];
  expect(planLockfile('pnpm-lock.yaml', { base: small, ours: small, theirs: large })).toEqual({
    problem: 'it is over 4 MiB',
  });
});
