import { parse as parseJsonc, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { parseAllDocuments } from 'yaml';
import { isScript, syntaxFault } from '../api/snippets';
import type { Fence } from '../pages/page';

export interface Fault {
  offset: number;
  message: string;
}

/** Examples leave things out, and have parts for the reader to fill in. */
const INCOMPLETE = /\.\.\.(?![\w$[({])|…|\[!code |\{\{|\{%|<%|(?<![\w$>)\]])<[\w -]+>(?![\w(<])|^\s*[$>+-] /m;

/** The programs that read these files allow comments and trailing commas. */
const LENIENT_FILE =
  /\b([jt]sconfig[\w.-]*|devcontainer|deno|turbo)\.json|\.(vscode\/|jsonc|json5|eslintrc|babelrc)/;

/** What keeps a block in JSON, YAML, JavaScript or TypeScript from parsing, whether as a whole or as a part. */
export function faultIn({ language, info, code }: Fence): Fault | undefined {
  const isYaml = /^ya?ml$/.test(language);
  if (code.trim() === '' || INCOMPLETE.test(isYaml ? code.replace(/^\s*- /gm, '') : code)) return undefined;
  if (isScript(language)) return syntaxFault(code, language);
  if (isYaml) return yamlFault(code);
  if (!/^jsonc?$/.test(language) || /^\s*\.\.\./m.test(code)) return undefined;
  const isLenient =
    language === 'jsonc' || LENIENT_FILE.test(info) || /^\s*\/[/*]|\s\/\/ |"compilerOptions"/m.test(code);
  // Front matter is shown with the lines around it.
  return jsonFault(code.replace(/^(---|;;;)$/gm, '   '), isLenient);
}

/** A part that is cut from within a document may go on at a lesser indent than it starts with. */
function yamlFault(code: string, offset = 0): Fault | undefined {
  const indent = /^( *)[^\s#]/m.exec(code)?.[1]?.length ?? 0;
  const end = indent > 0 ? code.search(new RegExp(`^ {0,${indent - 1}}[^\\s#]`, 'm')) : -1;
  const [error] = parseAllDocuments(end < 0 ? code : code.slice(0, end), {
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'silent',
  }).flatMap(({ errors }) => errors);
  if (error) return { offset: offset + error.pos[0], message: error.message };
  return end < 0 ? undefined : yamlFault(code.slice(end), offset + end);
}

function jsonFault(code: string, allowTrailingComma: boolean): Fault | undefined {
  const errorsIn = (text: string) => {
    const errors: ParseError[] = [];
    parseJsonc(text, errors, { allowTrailingComma, allowEmptyContent: true });
    return errors;
  };
  // It may be some members of an object, or several values one after the other.
  const part = code.replace(/,\s*$/, '');
  const [opening, body] = /^\s*"[^"\n]*"\s*:/.test(code.replace(/^\s*\/\/.*/gm, ''))
    ? ['{', `${part}\n}`]
    : ['', code];
  const [first] = errorsIn(opening + body);
  const several = `[${part.replace(/(?<=[}\]])(?=[ \t]*(\/\/.*)?(\n[ \t]*(\/\/.*)?)*\n[{[])/g, ',')}\n]`;
  if (!first || errorsIn(several).length === 0) return undefined;
  return {
    offset: first.offset - opening.length,
    message: printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase(),
  };
}
