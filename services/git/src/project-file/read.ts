import { InvalidInputError } from '@steward/api';
import { conform, isMapping, keyOf, type Issue, type JsonSchema, type Mapping } from '@steward/project-file';
import { parseYaml } from '@steward/yaml-file';
import { notInFile } from './settings';

export const MOST_CHARACTERS = 4 * 2 ** 20;
const MOST_ISSUES = 20;

export interface ProjectFile {
  data: Mapping;
  /** Throws if there are any. */
  refuse: (issues: Issue[]) => void;
}

const invalid = (message: string) =>
  new InvalidInputError(message, { field: 'yaml', reason: 'invalid_file' });

/** Reads a file as far as its keys and the kinds of its values. */
export function readProjectFile(text: string, schema: JsonSchema): ProjectFile {
  const yaml = parseYaml(text, { mostCharacters: MOST_CHARACTERS, asText: true });
  if ('message' in yaml) throw invalid(`line ${yaml.line}: ${yaml.message}`);
  const start = '"steward project export" writes one to start from.';
  if (yaml.data === null || yaml.data === '') throw invalid(`the file is empty. ${start}`);
  if (!isMapping(yaml.data))
    throw invalid(
      `the file must have the keys ${Object.keys(schema.properties ?? {}).join(', ')}, or some of them. ${start}`,
    );

  const { lineOf } = yaml;
  function refuse(issues: Issue[]): void {
    if (issues.length === 0) return;
    const lines = issues
      .map(({ path, message }) => ({ line: lineOf(path), text: `${keyOf(path)} ${message}` }))
      .sort((a, b) => a.line - b.line)
      .map(({ line, text: fault }) => `line ${line}: ${fault}`);
    const more = lines.length > MOST_ISSUES ? [`and ${lines.length - MOST_ISSUES} more`] : [];
    throw invalid([...lines.slice(0, MOST_ISSUES), ...more].join('\n'));
  }

  const { data, issues } = conform(yaml.data, schema);
  refuse(issues.map((issue) => ({ ...issue, message: whyNot(issue, schema) ?? issue.message })));
  return { data: data as Mapping, refuse };
}

/** For a key that people may well expect, or that has lost its indentation. */
function whyNot({ path }: Issue, { properties: { settings } = {} }: JsonSchema): string | undefined {
  const [first = '', second] = path;
  if (path.length === 2 && first === 'settings') return notInFile.get(second ?? '');
  if (path.length > 1) return undefined;
  if (first === 'triggers') return 'belong to a steward. Put them under its name in "agents".';
  const isSetting = isMapping(settings) && Object.hasOwn(settings.properties ?? {}, first);
  return isSetting ? 'is a setting. Indent it under "settings".' : notInFile.get(first);
}
