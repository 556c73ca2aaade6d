import type { Language } from './coverage';
import { addTo } from './project/finder';
import { extensionOf } from './project/kinds';
import type { ToolRun } from './tools';

/** The languages that the scan does not read itself, each with the tools that judge it. */
const LANGUAGES = [
  { name: 'Python', extensions: '.py', tools: ['vulture', 'ruff'] },
  { name: 'Go', extensions: '.go', tools: ['staticcheck'] },
  { name: 'Rust', extensions: '.rs', tools: [] },
  { name: 'Java', extensions: '.java', tools: [] },
  { name: 'Kotlin', extensions: '.kt', tools: [] },
  { name: 'Scala', extensions: '.scala', tools: [] },
  { name: 'C or C++', extensions: '.c .h .cc .cpp .cxx .hpp', tools: [] },
  { name: 'C#', extensions: '.cs', tools: [] },
  { name: 'Objective-C', extensions: '.m .mm', tools: [] },
  { name: 'Swift', extensions: '.swift', tools: [] },
  { name: 'Ruby', extensions: '.rb', tools: [] },
  { name: 'PHP', extensions: '.php', tools: [] },
  { name: 'Dart', extensions: '.dart', tools: [] },
  { name: 'Elixir', extensions: '.ex .exs', tools: [] },
];

/** `runs` is unset if the tools were not asked. */
export function languagesOf(files: string[], runs: ToolRun[] | undefined): Language[] {
  const byExtension = new Map<string, string[]>();
  for (const path of files) addTo(byExtension, extensionOf(path), path);
  return LANGUAGES.map(({ name, extensions, tools }) => ({
    name,
    files: extensions.split(' ').flatMap((it) => byExtension.get(it) ?? []),
    because: whyNot(tools, runs),
  }));
}

function whyNot(tools: string[], runs: ToolRun[] | undefined): string | undefined {
  if (tools.length === 0) return 'Steward has no tool for it';
  if (!runs) return `only ${tools.join(' and ')} can judge it, and tools were turned off`;
  const own = runs.filter(({ tool }) => tools.includes(tool));
  if (own.some(({ outcome }) => outcome === 'ran')) return undefined;
  const failed = own.find(({ outcome }) => outcome === 'failed');
  return failed ? `${failed.tool} failed` : `${tools.join(' or ')} is needed, and did not run`;
}
