export interface Ecosystem {
  /** A project with one dependency, whose test uses it. */
  files: Record<string, string>;
  /** Writes the lockfile. */
  lock?: string;
  /** The gate that `init` should find. */
  test: string;
  /** A worker's edit to the manifest, after which no cached setup fits. */
  edit: string;
  /** Where in a sandbox's home the dependency is kept. */
  cache: string;
  /** A host with no packages, whose lists the tool checks again whatever it has. */
  index?: string;
}

const node = {
  'package.json': JSON.stringify({
    name: 'tiny',
    scripts: { test: 'node check.js' },
    dependencies: { ms: '2.1.3' },
  }),
  'check.js': "require('node:assert').equal(require('ms')('1s'), 1000);\n",
};

const python = (tool: string) => ({
  'pyproject.toml': `[project]
name = "tiny"
version = "1.0.0"
requires-python = ">=3.9"
dependencies = ["pytest==8.3.5"]
${tool}`,
  'tests/test_sum.py': 'import pytest\n\ndef test_sum():\n    assert 0.1 + 0.2 == pytest.approx(0.3)\n',
  '.gitignore': '__pycache__\n',
});

export const ecosystems: Record<string, Ecosystem> = {
  npm: {
    files: node,
    lock: 'npm install --package-lock-only --no-audit',
    test: 'npm test',
    edit: 'echo >> package.json',
    cache: '.npm/_cacache',
  },
  pnpm: {
    files: node,
    lock: 'pnpm install --lockfile-only',
    test: 'pnpm test',
    edit: 'echo >> package.json',
    cache: '.cache/pnpm-store',
  },
  uv: {
    files: python(''),
    lock: 'uv lock',
    test: 'uv run pytest',
    edit: 'echo >> pyproject.toml',
    cache: '.cache/uv',
  },
  poetry: {
    files: python('\n[tool.poetry]\npackage-mode = false\n'),
    lock: 'poetry lock',
    test: 'poetry run pytest',
    edit: 'echo >> pyproject.toml',
    cache: '.cache/pypoetry/artifacts',
    index: 'pypi.org:443',
  },
  go: {
    files: {
      'go.mod': 'module example.com/tiny\n\ngo 1.19\n\nrequire golang.org/x/sync v0.7.0\n',
      'tiny_test.go': `package tiny

import (
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestLimit(t *testing.T) {
	if semaphore.NewWeighted(1).TryAcquire(2) {
		t.Fail()
	}
}
`,
    },
    lock: 'GOFLAGS=-modcacherw go mod tidy',
    test: 'go test ./...',
    edit: 'echo >> go.mod',
    cache: 'go/pkg/mod',
  },
  cargo: {
    files: {
      'Cargo.toml':
        '[package]\nname = "tiny"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nitoa = "=1.0.11"\n',
      'src/lib.rs': '#[test]\nfn formats() {\n    assert_eq!(itoa::Buffer::new().format(12), "12");\n}\n',
    },
    lock: 'cargo generate-lockfile',
    test: 'cargo test',
    edit: 'echo >> Cargo.toml',
    cache: '.cargo/registry/cache',
  },
  maven: {
    files: {
      'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>tiny</artifactId>
  <version>1.0.0</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
`,
      'src/test/java/SumTest.java': `public class SumTest {
  @org.junit.Test
  public void adds() {
    org.junit.Assert.assertEquals(2, 1 + 1);
  }
}
`,
    },
    test: 'mvn --batch-mode test',
    edit: 'echo >> pom.xml',
    cache: '.m2/repository',
  },
};
