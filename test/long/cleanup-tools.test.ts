import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { removeForeign, runTools, scanDeadCode } from '@steward/dead-code';
import { brief } from '../cleanup/project';
import { jsTools, pathWithTools } from '../harness/dead-code-tools';
import { run } from '../harness/programs';
import { pathWithSandbox, sandboxProgram } from '../harness/sandbox';

const machinePath = process.env.PATH;
let work: string;
let modules: string;
let toolsPath: string;

beforeAll(async () => {
  work = await mkdtemp(join(tmpdir(), "steward tool's-"));
  modules = join(await jsTools(), 'node_modules');
  process.env.PATH = toolsPath = [await pathWithTools(), pathWithSandbox].join(delimiter);
}, 900_000);
afterEach(() => void (process.env.PATH = toolsPath));
afterAll(async () => {
  process.env.PATH = machinePath;
  await rm(work, { recursive: true, force: true });
});

/** Files in a `bin` or `.bin` folder are programs. */
async function project(contents: Record<string, string>) {
  const root = await mkdtemp(join(work, 'project-'));
  for (const [path, text] of Object.entries(contents)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: path.includes('bin/') ? 0o755 : 0o644 });
  }
  return { root, files: Object.keys(contents).filter((path) => !path.includes('bin/')) };
}

async function install(folder: string, tools: string[]) {
  await mkdir(join(folder, 'node_modules', '.bin'), { recursive: true });
  for (const tool of tools)
    await symlink(join(modules, '.bin', tool), join(folder, 'node_modules/.bin', tool));
}

async function snapshot(root: string) {
  const entries = await readdir(root, { recursive: true, withFileTypes: true });
  return Promise.all(
    entries.map(async (entry) => {
      const path = join(entry.parentPath, entry.name);
      return [path, entry.isFile() && (await readFile(path, 'utf8'))];
    }),
  );
}

/** Each tool's outcome and claims as lines, once it is known that the project was left as it was. */
async function scan(target: { root: string; files: string[] }, timeoutMs?: number) {
  const before = await snapshot(target.root);
  const runs = await runTools(target, { timeoutMs });
  expect(await snapshot(target.root)).toEqual(before);
  return runs.flatMap(({ tool, outcome, detail, claims }) => [
    `${tool} ${outcome}${detail ? `: ${detail}` : ''}`,
    ...claims.map(
      ({ kind, path, line, symbol, said, doubt }) =>
        `${kind} ${[path, line, symbol].filter(Boolean).join(':')} | ${said}${doubt ? ` | ${doubt}` : ''}`,
    ),
  ]);
}

describe('JavaScript', () => {
  test('knip, ts-prune and depcheck report on a package below the root', async () => {
    const web = await project({
      'web/package.json': JSON.stringify({
        name: 'web',
        dependencies: { used: '1', spare: '1' },
        devDependencies: { idle: '1' },
      }),
      'web/knip.ts': "console.log('loading');\nexport default { entry: ['src/main.ts'] as string[] };\n",
      'web/tsconfig.json': '{ "include": ["src"] }',
      'web/src/main.ts': "import 'used';\nimport { live } from './lib';\nlive();\n",
      'web/src/lib.ts': 'export const inner = 1;\nexport const live = () => inner;\nexport type Dead = 1;\n',
      'web/src/orphan.ts': 'export const lost = 1;\n',
      'web/src/ignored.ts': 'export const ignored = 1;\n',
    });
    await install(join(web.root, 'web'), ['knip', 'ts-prune', 'depcheck']);

    expect(await scan({ ...web, files: web.files.filter((path) => !path.includes('ignored')) })).toEqual([
      'knip ran',
      "dependency web/package.json:spare | unused dependency 'spare'",
      "dependency web/package.json:idle | unused devDependency 'idle'",
      "export web/src/lib.ts:1:inner | unused export 'inner'",
      "export web/src/lib.ts:3:Dead | unused exported type 'Dead'",
      'file web/src/orphan.ts | unused file',
      'ts-prune ran',
      "export web/src/lib.ts:1:inner | unused export 'inner' (used in module)",
      "export web/src/lib.ts:3:Dead | unused export 'Dead'",
      "export web/src/orphan.ts:1:lost | unused export 'lost'",
      'depcheck ran',
      "dependency web/package.json:spare | unused dependency 'spare'",
      "dependency web/package.json:idle | unused devDependency 'idle'",
    ]);
  });

  test('a tool that is only declared is absent, and one that crashes has failed', async () => {
    const broken = await project({
      'package.json': '{ "devDependencies": { "depcheck": "1" } }',
      'knip.json': '{ "entry": 1 }',
    });
    await install(broken.root, ['knip', 'ts-prune']);

    expect(await scan(broken)).toEqual([
      expect.stringMatching(/^knip failed: it exited with 2: ERROR/),
      expect.stringMatching(/^ts-prune failed: it exited with 1: .*tsconfig\.json/),
      'depcheck absent: package.json declares it, but it is not installed',
    ]);
  });

  test('a tool that hangs or prints something else has failed', async () => {
    const odd = await project({
      'package.json': '{}',
      'node_modules/.bin/knip': '#!/bin/sh\nsleep 600\n',
      'node_modules/.bin/ts-prune': '#!/bin/sh\necho hello\n',
      'node_modules/.bin/depcheck': '#!/bin/sh\necho {}\n',
    });

    expect(await scan(odd, 3000)).toEqual([
      'knip failed: it did not finish in 3 s',
      'ts-prune failed: it gave no usable report: hello',
      'depcheck failed: it gave no usable report: {}',
    ]);
    await expect(runTools(odd, { signal: AbortSignal.timeout(100) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
  });
});

describe('Python', () => {
  test('vulture and ruff report, and ruff fixes nothing', async () => {
    const python = await project({
      'pyproject.toml':
        '[project.scripts]\napp = "app.core:main"\n\n[tool.ruff]\nfix = true\nfix-only = true\n',
      'app/__init__.py': 'from .core import Shape\n',
      'app/run.py': 'from .core import Shape, sep\nprint(Shape, sep)\n',
      'app/core.py': [
        'import json as codec',
        'from os import sep',
        'from functools import cache',
        'LIMIT = 1',
        'def _dead():',
        '    local = 1',
        '@cache',
        'def hooked(): pass',
        'def main(): pass',
        'class Shape:',
        '    def area(self): pass',
        '',
      ].join('\n'),
    });

    expect(await scan(python)).toEqual([
      'vulture ran',
      "export app/core.py:1:codec | unused import 'codec' (90% confidence)",
      "export app/core.py:4:LIMIT | unused variable 'LIMIT' (60% confidence) | a module's variable may be read by name, as a setting is",
      "export app/core.py:5:_dead | unused function '_dead' (60% confidence)",
      "export app/core.py:7:hooked | unused function 'hooked' (60% confidence) | its decorator may register it",
      "export app/core.py:9:main | unused function 'main' (60% confidence) | pyproject.toml mentions it",
      "export app/core.py:11:area | unused method 'area' (60% confidence) | a method may be called by a framework or by name",
      'ruff ran',
      'export app/__init__.py:1:Shape | `.core.Shape` imported but unused | a name in __init__.py may be public',
      'export app/core.py:1:codec | `json` imported but unused',
      'export app/core.py:2:sep | `os.sep` imported but unused | app/run.py refers to it',
    ]);
  });

  test('what a framework, a loader or a user of the package may take is not proposed', async () => {
    const python = await project({
      'app/main.py': [
        'import readline',
        'import os',
        'import commands, helpers, hooks',
        'def on_starting(): pass',
        'def forgotten(): pass',
        'getattr(commands, "do_" + input())()',
      ].join('\n'),
      'app/commands.py': 'def do_list(): pass\n',
      'app/helpers.py': 'def documented(): pass\n',
      'app/hooks.py': 'def step_one(): pass\nglobals()["step_" + input()]()\n',
      'app/job.py': 'def nightly(): pass\n',
      'app/tool.py': 'def leftover(): pass\nif __name__ == "__main__":\n    print()\n',
      'README.md': 'Call `documented`.',
      'lib/pyproject.toml': '[build-system]\n',
      'lib/kit/shapes.py': 'from collections import deque\ndef area(): pass\ndef _scrap(): pass\n',
    });

    const { findings } = await scanDeadCode(python.root, { tools: true });

    const symbols = (isLow: boolean) =>
      findings.filter(({ confidence }) => (confidence === 'low') === isLow).map(({ symbol }) => symbol);
    expect(symbols(false)).toEqual(['os', 'leftover', '_scrap']);
    expect(symbols(true)).toEqual(
      expect.arrayContaining(
        'do_list documented step_one nightly on_starting readline area deque'.split(' '),
      ),
    );
  });

  test("an app's dead code is found whatever vulture's settings, and what they leave out is unchecked", async () => {
    const python = await project({
      'pyproject.toml':
        '[project]\nname = "shop"\n\n[tool.vulture]\nmin_confidence = 80\nexclude = ["/skipped/"]\n',
      'uv.lock': '',
      'main.py': 'from shop.cart import add\nfrom host.sensor import base\nadd(base)\n',
      'shop/cart.py': 'import time\ndef add(a): pass\ndef drop(): pass\ndef plotted(): pass\n',
      'shop/sensor.py': 'def called_by_host(): pass\n',
      'shop/cart_pb2.py': '# Generated by the protocol buffer compiler.  DO NOT EDIT!\nimport warnings\n',
      'check.py': 'patch.object(shop.cart, "time")\n',
      'plot.ipynb': JSON.stringify({ source: 'a = 1\nplotted()' }),
      'skipped/a.py': 'def _hidden(): pass\n',
    });

    const { findings, coverage } = await scanDeadCode(python.root, { tools: true });

    expect(findings.filter((it) => it.confidence !== 'low').map(brief)).toEqual(['high shop/cart.py#drop']);
    expect(coverage.reasons).toMatchObject([{ files: ['skipped/a.py'] }]);
  });

  test("a file that does not parse is unchecked and may use any name in it, and the project's own ruff comes first", async () => {
    const python = await project({
      'a.py': 'def _helper(): pass\n',
      'b.py': '_helper(\n',
      '.venv/bin/ruff': '#!/bin/sh\ntouch marker 2>/dev/null; echo from the venv >&2; exit 2\n',
    });

    expect(await scan(python)).toEqual([
      'vulture ran',
      "export a.py:1:_helper | unused function '_helper' (60% confidence) | b.py mentions it",
      'ruff failed: it exited with 2: from the venv',
    ]);
    expect((await scanDeadCode(python.root, { tools: true })).coverage.reasons).toMatchObject([
      { files: ['b.py'] },
    ]);
  });
});

describe('Go', () => {
  test('staticcheck runs in each module, and the code builds without what it found', async () => {
    const main = [
      'package main',
      'import "errors"',
      'type box struct{ spare int }',
      'func (box) open() {}',
      'func dead() error { return errors.New("") }',
      'func elsewhere() {}',
      'func main() { _ = box{} }',
      '',
    ].join('\n');
    const go = await project({
      'good/go.mod': 'module example.test/good\n\ngo 1.22\n',
      'good/main.go': main,
      'good/main_plan9.go': 'package main\n\nfunc init() { elsewhere() }\n',
      'needy/go.mod': 'module example.test/needy\n\ngo 1.22\n\nrequire example.test/missing v1.0.0\n',
      'needy/main.go': 'package main\n\nimport _ "example.test/missing"\n\nfunc main() {}\n',
    });
    // Go takes even an empty one for a repository.
    await mkdir(join(go.root, '.git'));

    expect(await scan(go)).toEqual([
      expect.stringMatching(/^staticcheck ran: needy: .*example\.test\/missing/),
      'export good/main.go:4:box.open | func box.open is unused | a method may satisfy an interface',
      'export good/main.go:5:dead | func dead is unused',
      'export good/main.go:6:elsewhere | func elsewhere is unused | good/main_plan9.go mentions it',
      'go ran',
    ]);

    const removal = await removeForeign('good/main.go', main, 'dead');
    await writeFile(join(go.root, 'good/main.go'), 'text' in removal ? removal.text : removal.problem);
    const env = { ...process.env, GOPROXY: 'off', GOTOOLCHAIN: 'local', GOFLAGS: '-buildvcs=false' };
    expect(await run('go', ['build'], { cwd: join(go.root, 'good'), env })).toMatchObject({ status: 0 });
  });

  test('exports that no other module can import are judged, and files that are not built are unchecked', async () => {
    const go = await project({
      'go.mod': 'module example.test/shop\n\ngo 1.22\n',
      'main.go': 'package main\n\nimport "example.test/shop/internal/cart"\n\nfunc main() { cart.Add() }\n',
      'main_plan9.go':
        'package main\n\nimport "example.test/shop/internal/odd"\n\nfunc init() { odd.Start() }\n',
      'internal/cart/cart.go':
        'package cart\n\nfunc Add() { Count() }\n\nfunc Count() {}\n\n// Drop is dead.\nfunc Drop() {}\n',
      'internal/cart/api.go': '// Code generated by a tool. DO NOT EDIT.\n\npackage cart\n\nfunc Stub() {}\n',
      'internal/odd/odd.go': 'package odd\n\nfunc Start() {}\n',
      'internal/old/old.go': 'package old\n\nfunc Gone() {}\n',
      'plugin/plugin.go': 'package main\n\nfunc Hook() {}\n\nfunc main() {}\n',
      'public/public.go': 'package public\n\nfunc Offer() {}\n',
    });

    const { findings, coverage } = await scanDeadCode(go.root, { tools: true });

    expect(findings.map(brief)).toEqual([
      'low internal/cart/api.go#Stub',
      'high internal/cart/cart.go#Drop',
      'high internal/old/old.go',
    ]);
    expect(coverage).toMatchObject({ dead: 1, reasons: [{ files: ['main_plan9.go'] }] });
  });
});

describe('Rust', () => {
  const crate = (name: string, rest = '') =>
    `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${rest}`;

  test('cargo finds dead items and crates, and none that a feature, a platform or a test uses', async () => {
    const needs = ['spare', 'windowed', 'switched'];
    const rust = await project({
      'Cargo.toml': crate(
        'top',
        '[workspace]\nexclude = ["apart"]\n[features]\nextra = []\n[dependencies]\nspare = { path = "spare" }\n' +
          'windowed = { path = "windowed" }\nswitched = { path = "switched", features = ["on"] }\n',
      ),
      ...Object.fromEntries(
        needs.map((name) => [`${name}/Cargo.toml`, crate(name, '[features]\non = []\n')]),
      ),
      ...Object.fromEntries(needs.map((name) => [`${name}/src/lib.rs`, 'pub fn go() {}\n'])),
      'apart/Cargo.toml': crate('apart'),
      'apart/src/lib.rs': '',
      'src/lib.rs': [
        '#![deny(warnings)]',
        'pub fn api() {}',
        'fn dead() {}',
        'fn on_windows() {}',
        'fn in_tests() {}',
        'mod inner {\n    pub fn by_feature() {}\n}',
        '#[cfg(feature = "extra")]\npub use inner::*;',
        '#[cfg(windows)]\npub fn other() { on_windows(); windowed::go() }',
        '#[test]\nfn check() { in_tests() }\n',
      ].join('\n'),
    });

    const { findings, coverage } = await scanDeadCode(rust.root, { tools: true });

    expect(findings.map(({ confidence, symbol }) => `${confidence} ${symbol}`)).toEqual([
      'high spare',
      'low switched',
      'low by_feature',
      'high dead',
      'low in_tests',
      'low on_windows',
    ]);
    expect(coverage.reasons).toMatchObject([
      { detail: expect.stringMatching(/^Some Rust was not examined/), files: ['apart/src/lib.rs'] },
    ]);
    expect((await readdir(rust.root)).filter((name) => /Cargo\.lock|target/.test(name))).toEqual([]);
  });

  test('a file that no `mod` declares is dead, and one that was not compiled is unchecked', async () => {
    const rust = await project({
      'Cargo.toml': crate('top'),
      'src/lib.rs': 'mod used;\n#[cfg(windows)]\nmod other;\n#[cfg(windows)]\n#[path = "moved.rs"]\nmod m;\n',
      ...Object.fromEntries(
        ['used', 'other', 'moved', 'old', 'data/sample'].map((it) => [`src/${it}.rs`, '']),
      ),
      'tests/all.rs': '',
    });

    const { findings, coverage } = await scanDeadCode(rust.root, { tools: true });

    expect(findings.map(brief)).toEqual(['high src/old.rs']);
    expect(coverage).toMatchObject({ live: 3, dead: 1 });
    expect(coverage.reasons[0].files.sort()).toEqual(['src/data/sample.rs', 'src/moved.rs', 'src/other.rs']);
  });

  test("a build script cannot write to the project or beside it, nor read the user's files", async () => {
    const [marker, secret] = [join(work, 'marker'), join(work, 'secret')];
    await writeFile(secret, 'a');
    const rust = await project({
      'Cargo.toml': crate('top'),
      'src/lib.rs': 'fn dead() {}\n',
      'build.rs': '',
    });
    const writes = [marker, join(rust.root, 'marker')].map(
      (it) => `let _ = std::fs::write(${JSON.stringify(it)}, "");`,
    );
    const reads = `assert!(std::fs::read(${JSON.stringify(secret)}).is_err());`;
    await writeFile(join(rust.root, 'build.rs'), `fn main() { ${writes.join(' ')} ${reads} }`);

    expect(await scan(rust)).toEqual([
      'cargo ran',
      'export src/lib.rs:1:dead | function `dead` is never used',
    ]);
    expect(await readdir(work)).not.toContain('marker');
  });
});

test('a language whose tool is missing or fails is said not to have been examined', async () => {
  const mixed = await project({
    'a.py': '',
    'b.rb': '',
    'go.mod': 'module example.test/a\n',
    'a.go': 'package a\n',
    'bin/staticcheck': '#!/bin/sh\necho no luck >&2; exit 2\n',
  });
  process.env.PATH = [join(mixed.root, 'bin'), dirname(sandboxProgram), '/usr/bin', '/bin'].join(delimiter);

  const { coverage } = await scanDeadCode(mixed.root, { tools: true });

  expect(coverage.reasons.map(({ detail }) => detail)).toEqual([
    'Python was not examined, because vulture is not installed (to install it: pip install vulture).',
    expect.stringMatching(
      /^Go was not examined, because staticcheck failed \(it exited with 2: no luck\).*go mod download/,
    ),
    'Ruby was not examined, because Steward has no tool for it.',
  ]);
});
