import { join } from 'node:path';
import { ecosystems } from './projects';

interface Sample {
  files: Record<string, string>;
  gate: string;
  /** A `node_modules` to borrow. */
  modules?: string;
}

/** Each has a test that passes and writes the file `$MARK`, which a retest must leave out. */
interface Suite extends Sample {
  /** A package of npm to borrow. */
  library?: string;
  /** A package of conda-forge to put first on PATH. */
  program?: string;
  failed: string[];
  suspects: Record<string, string>;
}

const ours = join(process.cwd(), 'node_modules');

const AWKWARD = `-a "b" 'c' $(touch injected) [d]+ \\ # é😀\nnext`;
const manifest = (scripts: object, more = {}) => JSON.stringify({ ...more, scripts });

function javascript(header: string, prefix = ''): Omit<Suite, 'gate'> {
  const files = {
    'src/cart.js': "exports.total = () => require('./tax.js').rate;\n",
    'src/tax.js': 'exports.rate = 2;\n',
    'src/throws.js': "exports.fail = () => { throw new Error('no'); };\n",
    'test/cart.test.js': `${header}
const { total } = require('../src/cart.js');
describe('cart', () => {
  it(${JSON.stringify(AWKWARD)}, () => require('../src/throws.js').fail());
  it('adds', () => { if (total() !== 1 && process.env.OWN) throw new Error('wrong'); });
  it('adds slowly', () => { console.log('src/other.js'); require('fs').writeFileSync(process.env.MARK, ''); });
});
`,
    'test/[id] unloadable.test.js': "throw new Error('at once');\n",
    'test/other.test.js': `${header}\nit('adds', () => require('fs').writeFileSync(process.env.MARK, ''));\n`,
    'src/other.js': '',
  };
  const suspects = {
    'test/cart.test.js': 'named',
    'test/[id] unloadable.test.js': 'named',
    'src/throws.js': 'named',
    'src/cart.js': 'like_name',
    'src/tax.js': 'imported',
  };
  const moved = (record: Record<string, string>) =>
    Object.fromEntries(Object.entries(record).map(([path, value]) => [prefix + path, value]));
  const failed = [
    `test/cart.test.js: cart > ${AWKWARD}`,
    'test/cart.test.js: cart > adds',
    'test/[id] unloadable.test.js: ',
  ];
  return { files: moved(files), failed: failed.map((it) => prefix + it), suspects: moved(suspects) };
}

function behind(
  gate: string,
  suite: Omit<Suite, 'gate'>,
  files: Record<string, string>,
  modules?: string,
): Suite {
  return { ...suite, gate, modules, files: { ...suite.files, ...files } };
}

const NODE = "const { describe, it } = require('node:test');";
const asTap = (suite: Suite) => ({ ...suite, failed: suite.failed.map((name) => name.replace('\n', '\\n')) });

const python = {
  'shop/cart.py': 'from shop import tax\n',
  'shop/tax.py': '',
  'shop/old.py': "import warnings\nwarnings.warn('old')\n",
  'tests/test_other.py': "import os, shop.old\ndef test_adds():\n    open(os.environ['MARK'], 'w')\n",
  'tests/test_cart.py': `import os, pytest
from shop import cart
class TestCart:
    @pytest.mark.parametrize('text', ['a - b', "$(touch injected) 'é'\\n", 'slow'])
    def test_adds(self, text):
        assert text == 'slow'
        open(os.environ['MARK'], 'w')
`,
};
const pytest: Omit<Suite, 'gate'> = {
  files: python,
  failed: ['a - b', "$(touch injected) '\\xe9'\\n"].map(
    (id) => `tests/test_cart.py: TestCart > test_adds[${id}]`,
  ),
  suspects: { 'tests/test_cart.py': 'named', 'shop/cart.py': 'like_name', 'shop/tax.py': 'imported' },
};
const UV = 'uv run --quiet --no-project --with pytest==8.3.5 pytest -o pythonpath=.';

export const runners: Record<string, Suite> = {
  'node:test with TAP, behind npm': asTap(
    behind('npm test', javascript(NODE), {
      'package.json': manifest({
        pretest: 'npm run lint',
        lint: 'touch "$MARK"',
        test: 'OWN=1 node --test --test-reporter tap test/*.test.js',
      }),
    }),
  ),
  'node:test with spec, in colour': {
    ...javascript(NODE),
    gate: 'OWN=1 FORCE_COLOR=1 node --test --test-reporter=spec',
  },
  'node:test of Node 24': { ...javascript(NODE), gate: 'OWN=1 node --test', program: 'nodejs=24.16.0' },
  'Jest, in an npm workspace': behind(
    'npm test',
    javascript('', 'packages/shop/'),
    {
      'package.json': manifest({ test: 'npm test --workspaces' }, { workspaces: ['packages/*'] }),
      'packages/shop/package.json': manifest(
        { test: 'OWN=1 jest --colors -i --config own.json test' },
        { name: 'shop', version: '1.0.0' },
      ),
      'packages/shop/own.json': '{"transform": {}}',
    },
    ours,
  ),
  'Vitest, in a pnpm workspace': {
    library: 'vitest@3.2.7',
    ...behind('pnpm -r --stream test', javascript('', 'packages/shop/'), {
      'package.json': '{}',
      'pnpm-workspace.yaml': 'packages: [packages/*]\n',
      'packages/shop/package.json': manifest({ test: 'OWN=1 vitest run --globals' }, { name: 'shop' }),
    }),
  },
  'pytest, behind make and uv': behind('make test', pytest, {
    Makefile: `PYTEST = ${UV}\ntest: lint\n\t@$(PYTEST) -v tests $(ARGS)\nlint:\n\t@touch "$$MARK"\n`,
  }),
  'pytest, by its report alone': { ...pytest, gate: `${UV} --junitxml=out/report.xml >/dev/null` },
  'go test, in a subfolder': {
    gate: 'cd api && go test -count=1 ./...',
    files: {
      'api/go.mod': 'module example.com/tiny\n\ngo 1.19\n',
      'api/tax/tax.go': 'package tax\n\nconst Rate = 2\n',
      'api/other/other.go': 'package other\n',
      'api/cart/cart.go': 'package cart\n\nimport "example.com/tiny/tax"\n\nconst Total = tax.Rate\n',
      'api/cart/cart_test.go': `package cart

import (
	"os"
	"testing"
)

func TestAdds(t *testing.T) {
	t.Run("-a 'b' $(touch injected) [é]+", func(t *testing.T) { t.Error("no") })
	t.Run("slowly", TestAddsSlowly)
}

func TestAddsSlowly(t *testing.T) { os.WriteFile(os.Getenv("MARK"), nil, 0o600) }
`,
    },
    failed: ["api/cart/cart_test.go: TestAdds/-a_'b'_$(touch_injected)_[é]+"],
    suspects: {
      'api/cart/cart_test.go': 'named',
      'api/cart/cart.go': 'like_name',
      'api/tax/tax.go': 'imported',
    },
  },
  'cargo test': {
    gate: 'RUST_BACKTRACE=0 cargo test --no-fail-fast',
    files: {
      'Cargo.toml': '[package]\nname = "tiny"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub mod cart;\npub mod tax;\npub mod warns;\n',
      'src/tax.rs': 'pub const RATE: u8 = 2;\n',
      'src/warns.rs': 'fn unused() {}\n',
      'src/cart.rs': `/// \`\`\`
/// std::process::exit(1);
/// \`\`\`
pub fn total() -> u8 { crate::tax::RATE }
#[cfg(test)]
mod tests {
    #[test] fn adds() { assert_eq!(super::total(), 1); }
    #[test] fn adds_slowly() { std::fs::write(std::env::var("MARK").unwrap(), "").unwrap(); }
}
`,
    },
    failed: ['src/cart.rs: cart::tests::adds', 'src/cart.rs: src/cart.rs - cart::total'],
    suspects: { 'src/cart.rs': 'named', 'src/tax.rs': 'imported' },
  },
  Maven: {
    gate: 'mvn --batch-mode test',
    files: {
      'pom.xml': ecosystems.maven!.files['pom.xml']!,
      'src/main/java/shop/Cart.java':
        'package shop;\npublic class Cart { static int total() { return Tax.RATE; } }\n',
      'src/main/java/shop/Tax.java': 'package shop;\npublic class Tax { static int RATE = 2; }\n',
      'src/main/java/shop/Other.java': 'package shop;\npublic class Other {}\n',
      'src/test/java/shop/CartTest.java': `package shop;
public class CartTest {
  @org.junit.Test public void adds() { org.junit.Assert.assertEquals(1, Cart.total()); }
  @org.junit.Test public void breaks() { throw new IllegalStateException(); }
  @org.junit.Test public void addsSlowly() throws Exception { new java.io.File(System.getenv("MARK")).createNewFile(); }
}
`,
    },
    failed: ['adds', 'breaks'].map((name) => `src/test/java/shop/CartTest.java: shop.CartTest > ${name}`),
    suspects: {
      'src/test/java/shop/CartTest.java': 'named',
      'src/main/java/shop/Cart.java': 'like_name',
      'src/main/java/shop/Tax.java': 'imported',
    },
  },
};

export const compilers: Record<string, Sample> = {
  tsc: {
    gate: 'node_modules/.bin/tsc --noEmit --pretty --skipLibCheck --lib es5 src/bad.ts src/fine.ts',
    modules: ours,
    files: { 'src/bad.ts': 'export const a: number = "a";\n', 'src/fine.ts': 'export {};\n' },
  },
  cc: {
    gate: 'cc -Wall -fsyntax-only -fdiagnostics-color=always src/warns.c src/bad.c',
    files: { 'src/bad.c': 'int f(void) { return x; }\n', 'src/warns.c': 'void g(void) { int unused; }\n' },
  },
  rustc: {
    gate: 'rustc --crate-type lib --emit metadata src/warns.rs; rustc --crate-type lib --emit metadata src/bad.rs',
    files: { 'src/bad.rs': 'pub fn f() -> u8 { "a" }\n', 'src/warns.rs': 'fn unused() {}\n' },
  },
  go: {
    gate: 'go test ./...',
    files: {
      'go.mod': 'module example.com/tiny\n',
      'a/bad.go': 'package a\nvar A int = "a"\n',
      'b/b.go': 'package b\n',
    },
  },
  javac: {
    gate: 'javac src/Fine.java src/Bad.java',
    files: { 'src/Bad.java': 'class Bad { int a = "a"; }\n', 'src/Fine.java': 'class Fine {}\n' },
  },
  Python: {
    gate: 'echo checking src/fine.py; python3 -c "import src.fine, src.bad"',
    files: { 'src/bad.py': 'raise ValueError()\n', 'src/fine.py': '' },
  },
};
