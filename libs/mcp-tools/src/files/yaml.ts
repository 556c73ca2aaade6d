import { readFile, stat } from 'node:fs/promises';
import { decode, firstInvalidLine } from '@steward/text';
import { parseYaml } from '@steward/yaml-file';
import type { Issue, Problem } from './problem';

const MOST_BYTES = 256 * 1024;

export type YamlFile = { data: unknown; locate: (issue: Issue) => Problem } | { problem: Problem };

export async function readYaml(file: string): Promise<YamlFile> {
  const text = await readText(file);
  if (typeof text !== 'string') return { problem: text };

  const yaml = parseYaml(text, { mostCharacters: 4 * MOST_BYTES });
  if ('message' in yaml) return { problem: { file, ...yaml } };
  return { data: yaml.data, locate: ({ path, message }) => ({ file, line: yaml.lineOf(path), message }) };
}

async function readText(file: string): Promise<string | Problem> {
  let bytes: Buffer;
  try {
    const found = await stat(file);
    if (!found.isFile()) return { file, message: 'is not a file' };
    if (found.size > MOST_BYTES)
      return { file, message: `is larger than ${MOST_BYTES / 1024} KiB. Split it into several files.` };
    bytes = await readFile(file);
  } catch (error) {
    return { file, message: `cannot be read (${(error as NodeJS.ErrnoException).code ?? String(error)})` };
  }
  const line = firstInvalidLine(bytes);
  if (line) return { file, line, message: 'is not UTF-8. Save it as UTF-8.' };
  return decode(bytes);
}
