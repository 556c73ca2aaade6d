import { addTo } from './project/finder';
import { isJudged } from './project/kinds';
import type { Doubt, Reason, Suspect } from './report';

/** Files of which the scan cannot say whether they are dead, for one reason. */
export interface Unchecked {
  reason: Reason;
  /** A sentence for people, such as "Go was not examined, because staticcheck is not installed." */
  detail: string;
  files: string[];
}

/** How well the scan understood the project. Each source file and asset is counted once. */
export interface Coverage {
  live: number;
  dead: number;
  unchecked: number;
  reasons: Unchecked[];
}

/** The source files of a language that the project's own tools judge. */
export interface Language {
  name: string;
  files: string[];
  /** Set if they were not examined. It ends the sentence "Go was not examined, because …". */
  because?: string;
}

const DETAILS: Record<Doubt, string> = {
  'unknown-entries': 'The entry points of their package are not all known.',
  'unknown-loader': 'A dependency, script or configuration may load them by rules that are not known.',
  'computed-path': 'A path that is worked out at run time may lead to them.',
  named: 'A string or a sentence may name them.',
  public: 'Users of their package can import them.',
  'by-hand': 'People or other toolchains may use them.',
  reflection: 'A framework may find them by their name or their decorators.',
  unparsed: 'They could not be parsed.',
  'used-by-unchecked': 'Only unchecked files use them.',
  unsure: 'The evidence against them is too weak.',
};

export function coverageOf(files: string[], suspects: Suspect[], languages: Language[]): Coverage {
  const source = new Set([...files.filter(isJudged), ...languages.flatMap((it) => it.files)]);
  const reasons = languages.flatMap(({ name, files: own, because }): Unchecked[] =>
    because === undefined || own.length === 0
      ? []
      : [{ reason: 'language', detail: `${name} was not examined, because ${because}.`, files: own }],
  );
  const unexamined = new Set(reasons.flatMap((it) => it.files));
  const doubtful = new Map<Doubt, string[]>();
  let dead = 0;
  for (const { path, symbol, risks } of suspects) {
    if (symbol !== undefined || !source.has(path) || unexamined.has(path)) continue;
    const doubt = risks.find((risk) => risk.confidence === 'low');
    if (doubt) addTo(doubtful, doubt.reason, path);
    else dead++;
  }
  for (const [reason, paths] of doubtful) reasons.push({ reason, detail: DETAILS[reason], files: paths });
  reasons.sort((a, b) => b.files.length - a.files.length);
  const unchecked = reasons.reduce((sum, it) => sum + it.files.length, 0);
  return { live: source.size - dead - unchecked, dead, unchecked, reasons };
}
