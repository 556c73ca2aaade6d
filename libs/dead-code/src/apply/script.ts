import type { Comment } from 'oxc-parser';
import { referencesOf } from '../facts/references';
import {
  acts,
  bindingsOf,
  declarationOf,
  fontLoadersOf,
  passedImports,
  type TopLevel,
} from '../facts/statements';
import { parse, textOf, type Node } from '../facts/syntax';
import { cut, listItem, type Span } from './cuts';

/** Whether loading an imported module does something, so that it must stay loaded. */
type IsNeeded = (specifier: string) => boolean;

interface Source {
  text: string;
  body: TopLevel[];
  comments: Comment[];
}

/** Repeats an edit, which removes one thing each time, until it finds no more. */
function rewrite(path: string, first: string, edit: (source: Source) => Span | undefined): string {
  for (let text = first; ;) {
    const { program, comments } = parse(path, text);
    const span = edit({ text, body: program.body, comments });
    if (!span) return text;
    // Without semicolons, a statement ends with the one that guards the next line's bracket.
    const guard = /\r?\n\s*;$/.exec(text.slice(span.start, span.end))?.[0].length ?? 0;
    const shorter = cut(text, [{ start: span.start, end: span.end - guard }]);
    const hasFused = parse(path, shorter).program.body.length < program.body.length - 1;
    text = hasFused ? `${text.slice(0, span.start)};${text.slice(span.end)}` : shorter;
  }
}

/** A statement with the comment that stands right above it, unless that heads the file. */
function whole({ text, comments }: Source, statement: Span): Span {
  let { start } = statement;
  for (const comment of [...comments].reverse()) {
    const isAttached = comment.end <= start && /^[ \t]*\r?\n?[ \t]*$/.test(text.slice(comment.end, start));
    const startsLine = /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, comment.start - 40), comment.start));
    const isHeading =
      /licen[cs]e|copyright|eslint-disable\s|@ts-nocheck|@jsx|@file|@module|<reference|region\b|^!/i.test(
        comment.value,
      );
    if (isAttached && startsLine && !isHeading) start = comment.start;
  }
  if (start === 0 && !text.startsWith('/**')) return statement;
  return { start, end: statement.end };
}

function partOf(source: Source, statement: TopLevel, item: Node, all: Node[]): Span {
  return all.length === 1 ? whole(source, statement) : listItem(source.text, item, all);
}

function bindingIn(source: Source, statement: TopLevel, node: Node): Span {
  const declaration = declarationOf(statement);
  return declaration.type === 'VariableDeclaration'
    ? partOf(source, statement, node, declaration.declarations)
    : whole(source, statement);
}

/** The top-level names that nothing in the file uses or exports. */
function idleNames(path: string, text: string): Set<string> {
  const { program } = parse(path, text);
  const { names } = referencesOf(program);
  const own = new Map<string, number>();
  for (const statement of program.body) {
    if (statement.type === 'ImportDeclaration')
      for (const { local } of statement.specifiers) own.set(local.name, 0);
    else if (statement === declarationOf(statement))
      for (const { name } of bindingsOf(statement)) own.set(name, (own.get(name) ?? 0) + 1);
  }
  for (const statement of program.body)
    if (statement.type === 'ExportNamedDeclaration' && !statement.source)
      for (const { local } of statement.specifiers) own.delete(textOf(local) ?? '');
  return new Set([...own].flatMap(([name, count]) => ((names.get(name)?.count ?? 0) <= count ? name : [])));
}

/** Removes the imports and private declarations that only the removed code used. */
function withoutOrphans(path: string, before: string, after: string, isNeeded: IsNeeded): string {
  const idleBefore = idleNames(path, before);
  return rewrite(path, after, (source) => {
    const idle = idleNames(path, source.text);
    const isOrphan = (name: string) =>
      idle.has(name) && !idleBefore.has(name) && !(name === 'React' && /<[A-Za-z>]/.test(source.text));
    for (const statement of source.body) {
      if (statement.type === 'ImportDeclaration') {
        const { specifiers } = statement;
        const orphan = specifiers.find(({ local }) => isOrphan(local.name));
        if (!orphan) continue;
        const [first] = specifiers;
        const isLastNamed =
          specifiers.length === 2 &&
          orphan.type === 'ImportSpecifier' &&
          first &&
          first.type !== 'ImportSpecifier';
        if (isLastNamed) return { start: first.end, end: source.text.indexOf('}', orphan.end) + 1 };
        if (specifiers.length > 1) return listItem(source.text, orphan, specifiers);
        const staysLoaded = statement.importKind !== 'type' && isNeeded(statement.source.value);
        return staysLoaded
          ? { start: statement.start + 'import '.length, end: statement.source.start }
          : statement;
      }
      const orphan = bindingsOf(statement).find(
        ({ name, node, isEntangled }) =>
          isOrphan(name) && !isEntangled && !acts(node, fontLoadersOf(source.body)),
      );
      if (orphan) return bindingIn(source, statement, orphan.node);
    }
    return undefined;
  });
}

/** A file that has lost its last import and export would be a script, whose names are global. */
function asModule(path: string, text: string): string {
  const isModule = parse(path, text).program.body.some(({ type }) => /^(Import|Export)/.test(type));
  return isModule
    ? text
    : `${text}${/(^|\n)$/.test(text) ? '' : '\n'}export {};${/\r\n/.test(text) ? '\r\n' : '\n'}`;
}

/** Removes an export. If the file itself uses the value, the declaration stays. */
export function removeExport(
  path: string,
  text: string,
  name: string,
  keepsValue: boolean,
  isNeeded: IsNeeded,
): string {
  const edited = rewrite(path, text, (source) => {
    for (const statement of source.body) {
      const declaration = declarationOf(statement);
      const keywords = { start: statement.start, end: declaration.start };
      if (statement.type === 'ExportDefaultDeclaration' && name === 'default')
        return keepsValue ? keywords : whole(source, statement);
      if (statement.type !== 'ExportNamedDeclaration' || statement.source) continue;
      const specifier = statement.specifiers.find(({ exported }) => textOf(exported) === name);
      if (specifier) return partOf(source, statement, specifier, statement.specifiers);
      const bindings = bindingsOf(declaration);
      const binding = bindings.find((it) => it.name === name);
      if (binding && !keepsValue) return bindingIn(source, statement, binding.node);
      if (binding && bindings.length === 1) return keywords;
    }
    return undefined;
  });
  return edited === text ? text : asModule(path, withoutOrphans(path, text, edited, isNeeded));
}

/** Removes one name that a barrel passes on from `specifier`, or without a name all that it passes on from there. */
export function removeReexport(path: string, text: string, specifier: string, name?: string): string {
  const edited = rewrite(path, text, (source) => {
    for (const statement of source.body) {
      if (statement.type !== 'ExportAllDeclaration' && statement.type !== 'ExportNamedDeclaration') continue;
      if (statement.source?.value !== specifier) continue;
      if (name === undefined) return whole(source, statement);
      const specifiers = statement.type === 'ExportNamedDeclaration' ? statement.specifiers : [];
      const item = specifiers.find(({ exported }) => textOf(exported) === name);
      if (item) return partOf(source, statement, item, specifiers);
    }
    return undefined;
  });
  const indirect = passedImports(parse(path, edited).program.body).filter(
    (it) => it.specifier === specifier && it.exported === (name ?? it.exported),
  );
  return asModule(
    path,
    indirect.reduce((rest, { exported }) => removeExport(path, rest, exported, false, () => false), edited),
  );
}
