import type { Language } from './coverage';
import { addTo } from './project/finder';
import { extensionOf } from './project/kinds';
import type { ToolRun } from './tools';
import { isVendored } from './tools/project';

interface Judge {
  tool: string;
  install: string;
  /** A second tool, which tells the files that the first sees. */
  lister?: string;
  /** Why it passes over a file even where it runs. */
  gap: string;
  /** What most often mends a failure. */
  remedy?: string;
}

const JUDGES: Partial<Record<string, Judge>> = {
  Python: {
    tool: 'vulture',
    install: 'pip install vulture',
    gap: 'vulture could not parse these files, or its settings leave them out',
  },
  Go: {
    tool: 'staticcheck',
    install: 'go install honnef.co/go/tools/cmd/staticcheck@latest',
    lister: 'go',
    gap: 'these files are in no module, or are built only for another platform or with a tag',
    remedy: 'go mod download',
  },
  Rust: {
    tool: 'cargo',
    install: 'see https://rustup.rs',
    gap: "these files are in no package of cargo's workspace, or are not compiled here with the default features",
    remedy: 'cargo fetch',
  },
};

/** The languages that the scan does not read itself. */
const EXTENSIONS = {
  Python: '.py',
  Go: '.go',
  Rust: '.rs',
  Java: '.java',
  Kotlin: '.kt',
  Scala: '.scala',
  Groovy: '.groovy',
  Clojure: '.clj .cljs .cljc',
  'C or C++': '.c .h .cc .cpp .cxx .hh .hpp .cu',
  'C#': '.cs',
  'F#': '.fs',
  'Visual Basic': '.vb',
  'Objective-C': '.m .mm',
  Swift: '.swift',
  Ruby: '.rb',
  PHP: '.php',
  Perl: '.pl .pm',
  Lua: '.lua',
  Dart: '.dart',
  Elixir: '.ex .exs',
  Erlang: '.erl',
  Gleam: '.gleam',
  Haskell: '.hs',
  OCaml: '.ml .mli',
  Elm: '.elm',
  ReScript: '.res',
  CoffeeScript: '.coffee',
  R: '.r',
  Julia: '.jl',
  Zig: '.zig',
  Nim: '.nim',
  Crystal: '.cr',
  Fortran: '.f .f90',
  Pascal: '.pas',
  Lisp: '.lisp .el .scm .rkt',
  Solidity: '.sol',
  GDScript: '.gd',
  Terraform: '.tf',
  Shell: '.sh .bash .zsh',
  PowerShell: '.ps1',
};

/** A language comes twice if only some of its files were examined. `runs` is unset if the tools were not asked. */
export function languagesOf(files: string[], runs: ToolRun[] | undefined): Language[] {
  const byExtension = new Map<string, string[]>();
  for (const path of files) addTo(byExtension, extensionOf(path), path);
  return Object.entries(EXTENSIONS).flatMap(([name, extensions]) => {
    const own = extensions
      .split(' ')
      .flatMap((it) => byExtension.get(it) ?? [])
      .filter((path) => !isVendored(path));
    const examinedBy = (wanted?: string) => runs?.find(({ tool }) => tool === wanted)?.examined ?? [];
    const { tool, lister = tool } = JUDGES[name] ?? {};
    const listed = new Set(examinedBy(lister));
    const examined = new Set(examinedBy(tool).filter((it) => listed.has(it)));
    const [seen, unseen] = [own.filter((it) => examined.has(it)), own.filter((it) => !examined.has(it))];
    return [
      { name, files: seen },
      { name: seen.length > 0 ? `Some ${name}` : name, files: unseen, because: whyNot(JUDGES[name], runs) },
    ];
  });
}

function whyNot(judge: Judge | undefined, runs: ToolRun[] | undefined): string {
  if (!judge) return 'Steward has no tool for it';
  const { tool, install, gap, remedy } = judge;
  if (!runs)
    return `this scan ran no tools: \`steward cleanup scan\` runs ${tool} (to install it: ${install})`;
  const run = runs.find((it) => it.tool === tool);
  if (run?.outcome === 'absent') return `${tool} is not installed (to install it: ${install})`;
  if (!run?.detail) return gap;
  return `${tool} failed (${run.detail})${remedy ? `. It runs offline, so it may need \`${remedy}\` first` : ''}`;
}
