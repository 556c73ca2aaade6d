import type { Ecosystem } from '../model';
import { named, presence, unlessAdded, whole } from '../readers';
import { codeOf } from '../tests/outline';
import { readOutlined, type Dialect } from '../tests/outlined';

const dialect: Dialect = {
  literals: /(?<comment>\/\/.*|\/\*[^]*?\*\/)|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g,
  blocks: 'braces',
  endsAtNewline: true,
  testName: (head) =>
    /^func ?(?:\([^)]*\) ?)?((?!TestMain\()(?:Test|Fuzz|Example)(?![a-z])\w*)\(/.exec(head)?.[1] ??
    /^\w+\.Run\("_(\w*)",func\(/.exec(head)?.[1],
  function: /^(?!\w+\.Run\().*?\bfunc\b ?(?:(?:\([^)]*\) ?)?(\w+)[([])?/,
  // A helper fails the test through the `t` that it is given.
  assertion:
    /\b(t|f|tb)\.(Error|Fatal|Fail)|\b(assert|require|is|s|suite|qt|g)\.[A-Z]\w*\(|^(?!.*\bfunc\b)[\w.]+\(t[,)]|\b(panic|Expect|So)\(/,
  skipCall: /\b\w+(\(\))?\.Skip(f|Now)?\((?<!\.Skip\((?=\d))/,
  caseTable: /^$|(\[\]|map\[\w+\])[\w.*]+$/,
  silencers: (statements) =>
    statements.flatMap((it) => {
      const code = /^func (TestMain|init)\(/.test(it.text) ? codeOf(it) : '';
      if (code.includes('os.Exit(0)')) return 'os.Exit(0)';
      return code.startsWith('func TestMain') && !/\bm\.Run\b|[(,]m[,)]/.test(code)
        ? 'a TestMain without m.Run'
        : [];
    }),
};

const PLATFORM =
  /_(aix|android|darwin|\w+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|386|amd64|arm|arm64|ppc64\w*|riscv64|s390x|wasm)_test\.go$/;

export const go: Ecosystem = {
  runners: { go: /^(?!(.*\/)?[._]).*_test\.go$/ },
  testFiles: /_test\.go$/,
  readTests: (text, path) =>
    readOutlined(dialect, text, path, [
      ...(text.match(/^\/\/go:build .*\S/gm) ?? text.match(/^\/\/ \+build .*\S/gm) ?? []).map((it) =>
        it.replace(/^\S+( \+build)?/, 'build'),
      ),
      ...(PLATFORM.exec(path)?.slice(1) ?? []),
    ]),
  settings: [
    // A folder that gets one leaves `./...`.
    { files: /\/go\.mod$/, tools: ['go'], read: presence },
    {
      files: named('go.work'),
      weakens: unlessAdded,
      read: (text) =>
        Object.fromEntries(
          (text.replace(/\/\/.*/g, '').match(/(?<=\s)\.\S*/g) ?? []).map((it) => [it, true]),
        ),
    },
    {
      files: named('.golangci.(ya?ml|toml|json)', 'staticcheck.conf'),
      tools: ['golangci-lint', 'staticcheck'],
      read: whole,
    },
  ],
};
