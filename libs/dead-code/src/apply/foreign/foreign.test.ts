import { describe, expect, test } from '@jest/globals';
import { removeForeign } from './index';

/** In a case, the text between « and » is what goes. */
function removes(path: string, cases: [name: string, symbol: string, marked: string][]) {
  test.each(cases)('removes %s', async (_name, symbol, marked) => {
    for (const text of [marked, marked.replaceAll('\n', '\r\n'), `\uFEFF${marked}`]) {
      expect(await removeForeign(path, text.replace(/[«»]/g, ''), symbol)).toEqual({
        text: text.replace(/«[^»]*»/g, ''),
      });
    }
  });
}

function refuses(path: string, cases: [symbol: string, text: string, problem: string][]) {
  test.each(cases)('leaves %s in %j', async (symbol, text, problem) => {
    expect(await removeForeign(path, text, symbol)).toEqual({ problem: expect.stringContaining(problem) });
  });
}

describe('Python', () => {
  removes('a.py', [
    [
      'a function',
      'f',
      'a = 1\n\n\n«def f():\n    pass\n\n    return 1\n    # end\n\n\n»# of g\ndef g(): pass\n',
    ],
    ['a decorated function', 'f', '«@d(\n1)\n@e\nasync def f(\n    a,\n):\n    pass\n\n»b = 2\n'],
    ['the last class', 'C', 'a = 1\n«\n\nclass C:\n    s = """\ndef x(): (\n"""\n# note\n    t = 1»'],
    ['an assignment', 'A', '«A: dict = dict(\n    a="#)",\n)\n»AB = 2\n'],
    ['a continued assignment', 'A', '«A = 1 + \\\n2\n»B = x.A\n'],
    ['a function after text outside the basic plane', 'f', 's = "😀é"\n«def f[T](a: T): ...\n»t = 1\n'],
    ['a function with quotes nested in an f-string', 'f', '«def f(a):\n    return f"{a["("]}"\n»b = 1\n'],
    ['an import', 'os', '«import os  # why\n»import sys\n'],
    ['a dotted import', 'os.path', '«import os.path\n»import sys\n'],
    ['an alias', 'np', 'import «numpy as np, »sys\n'],
    ['the last of several names', 'datetime', 'from datetime import date«, datetime»\n'],
    ['a name on its own line', 'b', 'from m import (\n    a,  # one\n«    b,  # two\n»    c,\n)\n'],
  ]);
  refuses('a.py', [
    ['f', 'class C:\n    def f(self): pass\n', 'not declared'],
    ['f', 's = """\ndef f(): pass\n"""\n', 'not declared'],
    ['f', 'def f(): pass\ndef f(): pass\n', 'more than once'],
    ['os', 'try:\n    import os\nexcept ImportError:\n    pass\n', 'not declared'],
    ['else', 'if a:\n    b()\nelse:\n    c()\n', 'not declared'],
    ['os', 'import os; run()\n', 'shares its line'],
    ['A', 'A = B = 1\n', 'another name'],
    ['A', 'A, B = 1, 2\n', 'not declared'],
    ['A', 'A = 1\nA += 1\n', 'still mentions'],
    ['A', 'A = 1\nprint(f"{A}")\n', 'still mentions'],
    ['f', 'def f(): pass\n__all__ = ["f"]\n', 'still mentions'],
    ['b', 'from m import a, \\\n    b\n', 'laid out'],
    ['f', 'def f(:\n', 'cannot parse'],
  ]);
});

describe('Go', () => {
  removes('a.go', [
    [
      'a function',
      'f',
      'package a\n\n// apart\n\n«// f does.\nfunc f() {\n\t_ = `\n}\n`\n}\n\n»func g() {}\n',
    ],
    ['a generic type', 't', 'package a\n«\n/*\nt holds.\n*/\ntype t[T any] struct {\n\tv T\n}\n»'],
    ['a continued constant', 'c', 'package a\n\n«const c = "a" +\n\t"b"\n»const d = 1\n'],
    ['a member of a group', 'b', 'package a\n\nvar (\n\ta = 1 // one\n«\t// two\n\tb = 2\n»\tc = 3\n)\n'],
    ['a group of one', 'b', 'package a\n«\nconst (\n\tb = iota\n)\n»'],
    ['its only import', 'f', 'package a\n«\nimport "os"\n\nfunc f() { os.Exit(1) }\n»'],
    [
      'the imports that only it used',
      'f',
      'package a\n\nimport (\n\t_ "embed"\n\t"fmt"\n«\ts "strings"\n\n\t"math/rand/v2"\n»)\n\n' +
        '«func f() { fmt.Print(s.ToUpper, rand.X) }\n\n»func g() { fmt.Print() }\n',
    ],
  ]);
  test.each([
    ['"image/png"', 'png', true, '_ "image/png"'],
    ['"example.test/driver.v3"', 'driver', false, '_ "example.test/driver.v3"'],
    ['db "shop/store"', 'db', false, '_ "shop/store"'],
    ['"example.test/driver.v3"', 'driver', true, undefined],
  ])('keeps loading %s only where that may be needed', async (written, name, isLoaded, kept) => {
    const text = `package a\n\nimport ${written}\n\nfunc f() { ${name}.X() }\n`;
    expect(await removeForeign('a.go', text, 'f', () => isLoaded)).toEqual({
      text: kept ? `package a\n\nimport ${kept}\n` : 'package a\n',
    });
  });
  refuses('a.go', [
    ['f', 'package a\nfunc (t T) f() {}\n', 'not declared'],
    ['a', 'package p\nvar a, b = 1, 2\n', 'together'],
    ['a', 'package p\nvar a = 1; var b = 2\n', 'shares its line'],
    ['b', 'package p\nconst (\n\ta = iota\n\tb\n\tc\n)\n', 'other constants'],
    ['v', 'package a\nvar v = []int{\n\tregister(),\n}\n', 'side effects'],
    ['t', 'package a\ntype t int\nfunc (t) m() {}\n', 'still mentions'],
    ['f', 'package a\n//export f\nfunc f() {}\n', 'directive'],
    ['f', 'package a\nimport . "os"\nfunc f() { Exit(1) }\nfunc g() { x().y() }\n', 'which imports'],
    ['f', 'package a\nimport "example.test/odd-name"\nfunc f() { odd.X() }\n', 'which imports'],
    ['f', 'package a\nimport "net/url"\nfunc f() { url.X() }\nfunc g(url T) { url.Y() }\n', 'which imports'],
  ]);
});

describe('Rust', () => {
  removes('a.rs', [
    [
      'a function with its attributes and docs',
      'f',
      "//! The module.\n\n«/// Does.\n\n#[inline]\nfn f<'a>(s: &'a str) -> char {\n    let _ = r#\"}\"#;\n    '}'\n}\n\n»fn g() {}\n",
    ],
    ['the last method', 'm', 'impl T {\n    fn a() {}\n«\n    fn m(&self) {}\n»}\n'],
    [
      'a struct in a module',
      'S',
      'mod m {\n«    #[derive(Debug, Clone)]\n    struct S(u8);\n\n»    fn g() {}\n}\n',
    ],
    ['a constant', 'C', 'const B: u8 = 1; // one\n«const C: u8 = 2; // two\n»'],
  ]);
  refuses('a.rs', [
    ['f', '#[no_mangle]\nfn f() {}\n', 'may put f to use'],
    ['S', '#[derive(Debug, Plugin)]\nstruct S;\n', 'may put S to use'],
    ['f', 'impl A for T {\n    fn f() {}\n}\n', 'not declared'],
    ['f', '#[cfg(unix)]\nfn f() {}\n#[cfg(windows)]\nfn f() {}\n', 'more than once'],
    ['f', 'fn f() {}\nm! { f }\n', 'still mentions'],
    ['f', 'fn f() {} fn g() {}\n', 'shares its line'],
  ]);
});

describe('Cargo.toml', () => {
  removes('crate/Cargo.toml', [
    ['a line', 'log', '[package]\nname = "log"\n\n[dependencies]\n«log = "1" # why\n»log-extra = "1"\n'],
    ['several lines', 'a', '[dev-dependencies]\n«a = { version = "1", features = [\n  "x",\n] }\n»b = "1"\n'],
    ['a quoted key', 'a', '[dependencies]\n«"a" = "1"\n»b = """\n[x]"""\n'],
    ['a table before a comment', 'a', '«[dependencies.a]\nversion = "1" # why\n\n»# of lib\n[lib]\n'],
    ['a table', 'a', '«[dependencies.a]\nversion = "1"\npath = "a"\n\n»[lib]\n'],
    [
      "a platform's inherited dependency",
      'a',
      `[workspace.dependencies]\na = "1"\n[target.'cfg(unix)'.dependencies]\n«a.workspace = true\n»`,
    ],
  ]);
  refuses('Cargo.toml', [
    ['a', '[dependencies]\na = "1"\n[build-dependencies]\na = "1"\n', 'more than once'],
    ['a', '[dependencies]\na = "1"\n[features]\nstd = ["a/std"]\n', 'feature'],
    ['a', '[dependencies]\na = { version = "1", optional = true }\n', 'optional'],
    ['a', '[package]\na = "1"\n', 'not declared'],
  ]);
});

refuses('a.rb', [['f', 'def f; end\n', 'cannot edit']]);
