import { basename, dirname } from 'node:path/posix';
import { decode, firstInvalidLine } from '@steward/text';
import { closest, distance } from 'fastest-levenshtein';
import { isPartName, partNames, type PartName } from './built-in';

/** A usable file in an earlier one hides its namesake in a later one. */
export const PROMPT_FOLDERS = ['.steward/prompts', '.stoneforge/prompts'];

const MAX_CHARACTERS = 65_536;
/** No encoding needs more for a text that is within the limit. */
export const MAX_FILE_BYTES = 4 * MAX_CHARACTERS + 4;

const TOO_LONG = `has more than ${MAX_CHARACTERS} characters. Shorten it.`;
const FOR_PEOPLE = /^(\.|readme(\.\w+)?$)/i;

export interface PromptFile {
  path: string;
  /** Unset if the file is larger than `MAX_FILE_BYTES`. */
  content?: Uint8Array;
}

/** What a project puts in place of the built-in prompts. */
export interface Overrides {
  parts: Map<PartName, { source: string; text: string }>;
  warnings: string[];
}

/** `others` are the paths in the prompt folders that are not regular files. */
export function readOverrides(files: PromptFile[], others: string[] = []): Overrides {
  const parts: Overrides['parts'] = new Map();
  const warnings: string[] = [];
  const ignore = (path: string, why: string) => warnings.push(`${path} is ignored: it ${why}`);

  for (const folder of PROMPT_FOLDERS) {
    for (const { path, content } of files.filter((file) => dirname(file.path) === folder)) {
      const name = basename(path);
      if (!isPartName(name)) {
        if (!FOR_PEOPLE.test(name)) ignore(path, `is not the name of a prompt. ${whatWasMeant(name)}`);
        continue;
      }
      const earlier = parts.get(name);
      const read = earlier ? { problem: `is hidden by ${earlier.source}.` } : readPrompt(content);
      if ('problem' in read) ignore(path, read.problem);
      else parts.set(name, { source: path, text: read.text });
    }
  }
  for (const path of others) ignore(path, 'is a link or a folder, and only regular files are read.');
  return { parts, warnings };
}

function readPrompt(content: Uint8Array | undefined): { text: string } | { problem: string } {
  if (!content) return { problem: TOO_LONG };
  if (firstInvalidLine(content)) return { problem: 'is not UTF-8 text. Save it as UTF-8.' };
  const text = decode(content).replace(/\r\n?/g, '\n').trim();
  if (text === '') return { problem: 'is empty. Write the prompt in it, or remove it.' };
  return text.length > MAX_CHARACTERS ? { problem: TOO_LONG } : { text };
}

function whatWasMeant(name: string): string {
  const stem = name.toLowerCase().replace(/\..*/s, '');
  const spellings = [stem, stem.split(/[-_ ]/).reverse().join('-'), `steward-${stem}`];
  const meant = spellings
    .map((spelling) => `${spelling}.md`)
    .map((typed) => ({ typed, known: closest(typed, partNames) }))
    .find(({ typed, known }) => distance(typed, known) <= stem.length / 3)?.known;
  return meant ? `Did you mean "${meant}"?` : `Use one of: ${partNames.join(', ')}.`;
}
