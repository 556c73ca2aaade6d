import { hash } from 'node:crypto';
import { isConfig } from '../project/kinds';
import { exportsOf } from './exports';
import type { Facts, Import, Reexport } from './facts';
import { referencesOf, type References } from './references';
import { declarationOf, isAction, passedImports, type TopLevel } from './statements';
import { parse, textOf } from './syntax';
import { importsIn, pathsIn } from './text';
import { passiveKeysOf, unique } from './words';

const IN_COMMENT =
  /(?:\bimport\(\s*|@import\b[^"']*|<reference\s+(?:path|types)=)["']([^"'\n]+)["']|@(?:jsxImportSource|jest-environment|vitest-environment)\s+(\S+)/g;

export const digestOf = (text: string): string =>
  hash('sha1', text.replace(/\s+/g, ''), 'base64').slice(0, 12);

/** `isEmbedded` is for a script in markup, which may use more of an import than the script shows. */
export function scriptFacts(path: string, text: string, isEmbedded = false): Facts {
  try {
    const { program, comments, errors } = parse(path, text);
    if (errors.length === 0 || (isEmbedded && program.body.length > 0)) {
      const facts = moduleFacts(
        program.body,
        text,
        referencesOf(program, isConfig(path) ? passiveKeysOf(path) : undefined),
        isEmbedded,
      );
      for (const { value } of comments)
        if (value.startsWith('*') || value.startsWith('/') || value.includes('@'))
          for (const match of value.matchAll(IN_COMMENT))
            facts.imports.push({ specifier: match[1] ?? match[2] ?? '' });
      return facts;
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  // A file in the middle of an edit, in Flow or nested too deeply must still keep alive what it uses.
  return {
    imports: importsIn(text),
    strings: unique(pathsIn(text.replace(/\$\{[^}]*\}/g, '*'))),
    acts: true,
    problem: 'unparsed',
  };
}

function moduleFacts(
  body: TopLevel[],
  text: string,
  references: References,
  isEmbedded: boolean,
): Facts & { imports: Import[] } {
  const { names, written, imports, ...rest } = references;
  const passed = isEmbedded ? [] : passedImports(body);
  const reexports: Reexport[] = passed.map(({ local: _, ...reexport }) => reexport);
  const isOnlyPassed = (name: string) => !names.has(name) && passed.some(({ local }) => local === name);
  for (const statement of body) {
    if (statement.type === 'ExportAllDeclaration')
      reexports.push({
        specifier: statement.source.value,
        imported: '*',
        exported: textOf(statement.exported) ?? '*',
      });
    if (statement.type === 'ExportNamedDeclaration' && statement.source) {
      const specifier = statement.source.value;
      if (statement.specifiers.length === 0) imports.push({ specifier, names: [] });
      for (const { local, exported } of statement.specifiers)
        reexports.push({ specifier, imported: textOf(local) ?? '', exported: textOf(exported) ?? '' });
    }
    if (statement.type !== 'ImportDeclaration') continue;
    const own = statement.specifiers.filter(({ local }) => !isOnlyPassed(local.name));
    if (own.length === 0 && statement.specifiers.length > 0) continue;
    const taken = own.flatMap((it) => {
      if (it.type === 'ImportSpecifier') return textOf(it.imported);
      if (it.type === 'ImportDefaultSpecifier') return 'default';
      const use = names.get(it.local.name);
      const isPlain = !isEmbedded && use?.count === use?.members.length;
      return isPlain ? (use?.members ?? []) : undefined;
    });
    imports.push({
      specifier: statement.source.value,
      names: taken.every((it) => it !== undefined) ? [...new Set(taken)] : undefined,
    });
  }

  const isCommonJs =
    /\b(module\.exports|exports\.\w+\s*=)|^export\s*=/m.test(text) &&
    (names.has('module') || names.has('exports') || body.some((it) => it.type === 'TSExportAssignment'));
  const exports =
    isCommonJs || isEmbedded
      ? undefined
      : exportsOf(body, text, references).filter(({ name }) => !passed.some((it) => it.exported === name));
  const owned = exports?.flatMap((it) => it.names ?? []) ?? [];
  const strings = written.map((it) => it.text);
  for (const name of owned) strings.splice(strings.indexOf(name), 1);
  const passesOn = (it: TopLevel) =>
    /^(Import|Export(All|Named))Declaration$/.test(declarationOf(it).type) ||
    ('directive' in it && it.directive !== null);
  return {
    ...rest,
    imports,
    exports,
    reexports: reexports.length > 0 ? reexports : undefined,
    strings: unique(strings),
    digest: body.length > 0 ? digestOf(text) : undefined,
    acts: body.some(isAction) || rest.hasDecorators,
    isProgram: /^#!|\b(process\.argv|require\.main|import\.meta\.main)\b/.test(text) || undefined,
    isBarrel: (body.every(passesOn) && body.some((it) => it.type.startsWith('Export'))) || undefined,
    isAmbient:
      body.some((it) => it.type === 'TSModuleDeclaration' && (it.global || it.id.type === 'Literal')) ||
      undefined,
  };
}
