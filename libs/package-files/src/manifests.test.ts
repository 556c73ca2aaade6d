import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { mergeManifest } from '.';

const merge = (path: string, base: string, ours: string, theirs: string) =>
  mergeManifest(path, {
    base: Buffer.from(base),
    ours: Buffer.from(ours),
    theirs: Buffer.from(theirs),
  })?.toString();

describe('package.json', () => {
  const json = (value: unknown, indent: string | number = 2) =>
    `${JSON.stringify(value, undefined, indent)}\n`;
  const mergeJson = (...sides: [unknown, unknown, unknown]) =>
    merge('app/package.json', ...(sides.map((side) => json(side)) as [string, string, string]));

  test('sorted keys stay sorted, and others stay where their authors put them', () => {
    const base = { name: 'a', scripts: { test: 't', build: 'b' } };

    expect(
      mergeJson(
        base,
        { ...base, scripts: { test: 't', z: 'z', build: 'b' }, dependencies: { b: '1', d: '1' } },
        { ...base, scripts: { test: 't', y: 'y' }, dependencies: { '@s/a': '1', c: '1' } },
      ),
    ).toBe(
      json({
        name: 'a',
        scripts: { test: 't', z: 'z', y: 'y' },
        dependencies: { '@s/a': '1', b: '1', c: '1', d: '1' },
      }),
    );
  });

  test.each([
    ['tabs and CRLF', (value) => Buffer.from(json(value, '\t').replaceAll('\n', '\r\n'))],
    ['a byte order mark and no last line end', (value) => Buffer.from(`\uFEFF${json(value, 4).trimEnd()}`)],
    ['UTF-16', (value) => Buffer.from(`\uFEFF${json(value)}`, 'utf16le')],
    ['one line', (value) => Buffer.from(JSON.stringify(value))],
    [
      'blank lines, escapes and spaces',
      (value) => Buffer.from(json(value).replace('é",', '\\u00e9",\n').replaceAll(': ', ' : ')),
    ],
  ])('a file with %s keeps its form', (_, save) => {
    const file = (dependencies) => save({ author: 'é', dependencies });

    expect(
      mergeManifest('package.json', { base: file({}), ours: file({ b: '1' }), theirs: file({ a: '1' }) }),
    ).toEqual(file({ a: '1', b: '1' }));
  });

  test("one side's new indentation and order hold for the other's keys", () => {
    expect(
      merge('package.json', json({ z: 1, a: 1 }), json({ z: 1, a: 1, n: { m: 1 } }), json({ a: 1, z: 1 }, 4)),
    ).toBe(json({ a: 1, n: { m: 1 }, z: 1 }, 4));
  });

  test.each([
    ['two edits of one value', { a: '1' }, { a: '2' }, { a: '3' }],
    ['two additions of one key', {}, { a: '2' }, { a: '3' }],
    ['an edit against a removal', { a: '1' }, {}, { a: '2' }],
    ['an addition to what was removed', { d: { a: '1' } }, { d: { a: '1', b: '1' } }, {}],
    ['two additions to an array', { files: ['a'] }, { files: ['a', 'b'] }, { files: ['c', 'a'] }],
    [
      'new conditions, whose order decides',
      { exports: { '.': {} } },
      { exports: { '.': { node: 'n' } } },
      { exports: { '.': { import: 'i' } } },
    ],
  ])('%s stays a conflict', (_, base, ours, theirs) => {
    expect(mergeJson(base, ours, theirs)).toBeUndefined();
    expect(mergeJson(base, theirs, ours)).toBeUndefined();
  });

  test.each(['{"a": 1, "a": 2}', '{"a": 1,}', '{"a": 1} // c', '[]', ''])('%j is not merged', (text) => {
    expect(merge('package.json', '{}', '{"b": 1}', text)).toBeUndefined();
  });

  test('a file that is nested too deeply to read is a conflict, and not a fault', () => {
    expect(merge('package.json', '{}', '{"b": 1}', `{"a": ${'['.repeat(100_000)}`)).toBeUndefined();
  });

  test('edits of different keys all arrive', () => {
    const keys = fc.uniqueArray(fc.oneof(fc.string(), fc.constant('__proto__')));
    const edit = fc.constantFrom('keep', 'ours+', 'ours-', 'ours~', 'theirs+', 'theirs-', 'theirs~');
    fc.assert(
      fc.property(keys, fc.array(edit, { minLength: 20 }), (names, edits) => {
        const after = (...sides: string[]) => ({
          d: Object.fromEntries(
            names.flatMap((name, at) => {
              const isMade = sides.includes(edits[at].slice(0, -1));
              if (edits[at].endsWith(isMade ? '-' : '+')) return [];
              return [[name, isMade ? 'new' : 'old']];
            }),
          ),
        });

        const merged = JSON.parse(mergeJson(after(), after('ours'), after('theirs'))!);

        expect(Object.entries(merged.d).sort()).toEqual(Object.entries(after('ours', 'theirs').d).sort());
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('TOML', () => {
  const cargo = (...lines: string[]) =>
    `[package]\nname = "a" # kept\nreadme = """\n[not a table]\n"""\n\n[dependencies]\n${lines.join('\n')}\n\n[features]\n`;
  const python = (list: string) => `[project]\nname = "a"\ndependencies = ${list}\n`;
  const tall = (...items: string[]) => python(`[\n${items.map((item) => `  ${item}\n`).join('')}]`);

  test('crates that were added on one line both arrive, with their comments', () => {
    const [hex, itoa, ryu] = [
      '# for ids\nhex = "1"',
      'itoa = { version = "1", features = ["x"] }',
      'ryu = "1"',
    ];

    expect(merge('Cargo.toml', cargo(ryu), cargo(itoa, ryu), cargo(hex, 'ryu = "2"'))).toBe(
      cargo(hex, itoa, 'ryu = "2"'),
    );
  });

  test('a table that both sides added has the keys of both', () => {
    const withDev = (...lines: string[]) => `${cargo()}\n[dev-dependencies]\n${lines.join('\n')}\n`;

    expect(merge('Cargo.toml', cargo(), withDev('b = "1"'), withDev('a = "1"'))).toBe(
      withDev('a = "1"', 'b = "1"'),
    );
  });

  test.each([
    [
      'on their own lines',
      tall('"z",'),
      tall('"b>=1", # why', '"z",'),
      tall('# first', '"A[x]",'),
      tall('# first', '"A[x]",', '"b>=1", # why'),
    ],
    [
      'with no last comma',
      tall('"a"'),
      tall('"a",', '"b"'),
      tall('"a",', '"c"'),
      tall('"a",', '"b",', '"c"'),
    ],
    [
      'on one line',
      python('["a"]'),
      python('["a", "c"]'),
      python('["a", \'b\']'),
      python('["a", \'b\', "c"]'),
    ],
    [
      'below a banner',
      ...[[], ['"b",'], ['"c",'], ['"b",', '"c",']].map((more) =>
        tall('"A",', '#'.repeat(80), '"a1",', ...more),
      ),
    ],
    ['in an empty list', python('[]'), python('["b"]'), tall('"a",'), tall('"a",', '"b",')],
  ])('requirements %s are merged by name', (_, base, ours, theirs, merged) => {
    expect(merge('pyproject.toml', base, ours, theirs)).toBe(merged);
  });

  test.each([
    ['two ranges of one package', python('[]'), python('["Foo_Bar>1"]'), python('["foo-bar<1"]')],
    ['an edit against a removal', python('["a>1"]'), python('[]'), python('["a>2"]')],
    ['any other array', 'args = ["a"]\n', 'args = ["a", "b"]\n', 'args = ["a", "c"]\n'],
    ['two new entries of an array of tables', '', '[[bin]]\nname = "a"\n', '[[bin]]\npath = "b"\n'],
    ['one crate in two spellings', cargo(), cargo('a = "1"'), `${cargo()}[dependencies.a]\nversion = "2"\n`],
    ['a file that does not parse', cargo(), cargo('a = "1"'), cargo('b = ')],
  ])('%s stays a conflict', (_, base, ours, theirs) => {
    expect(merge('pyproject.toml', base, ours, theirs)).toBeUndefined();
  });
});

describe('go.mod', () => {
  const file = (...parts: string[]) => `${['module m', 'go 1.21', ...parts].join('\n\n')}\n`;
  const block = (...lines: string[]) => `require (\n${lines.map((line) => `\t${line}\n`).join('')})`;
  const [a, b, c] = ['a.io/a v1.0.0', 'b.io/b v1.0.0', 'c.io/c v1.0.0'];
  const [x, y] = ['x.io/x v1.0.0', 'y.io/y v1.0.0'];
  const indirect = (line: string) => `${line} // indirect`;

  test.each([
    ['none', file(), file(`require ${b}`), file(`require ${a}`), file(block(a, b))],
    ['one', file(`require ${c}`), file(block(a, c)), file(block(b, c)), file(block(a, b, c))],
    [
      'direct and indirect ones',
      file(block(a), block(indirect(x))),
      file(block(a, c), block(indirect(x), indirect(y))),
      file(block(a, b, y), block(indirect(x)), 'replace a.io/a => ../a'),
      file(block(a, b, c, y), block(indirect(x)), 'replace a.io/a => ../a'),
    ],
  ])('requirements are added where there were %s', (_, base, ours, theirs, merged) => {
    expect(merge('go.mod', base, ours, theirs)).toBe(merged);
  });

  test.each([
    ['two versions', file(), file(`require ${a}`), file('require a.io/a v1.1.0')],
    ['a bump against a removal', file(block(a, b)), file(block(b)), file(block('a.io/a v1.1.0', b))],
    ['two edits of anything else', file(), file().replace('1.21', '1.22'), file().replace('1.21', '1.23')],
  ])('%s stays a conflict', (_, base, ours, theirs) => {
    expect(merge('go.mod', base, ours, theirs)).toBeUndefined();
  });
});

describe('a manifest that is made to be slow', () => {
  test('is merged although it repeats one table 20,000 times', () => {
    const tables = '[[b]]\n'.repeat(20_000);

    expect(merge('Cargo.toml', 'a=1\n', 'a=2\n', `a=1\n${tables}`)).toBe(`a=2\n${tables}`);
  });

  test('stays a conflict if the edits lie too deep', () => {
    const at = (depth: number) => {
      const nested = (inner: string) => '{"a":'.repeat(depth - 1) + inner + '}'.repeat(depth - 1);
      return merge('package.json', nested('{}'), nested('{"x":1}'), nested('{"y":1}'));
    };

    expect(at(10)).toContain('{"x":1,"y":1}');
    expect(at(11)).toBeUndefined();
  });

  test('stays a conflict if it is a go.mod of too many lines', () => {
    const many = Array.from({ length: 3000 }, (_, index) => `require m${index} v1\n`).join('');

    expect(merge('go.mod', 'module a\n', 'module b\n', `module a\n${many}`)).toBeUndefined();
  });
});
