import type { CallExpression, NewExpression, Node, SourceFile } from 'typescript';
import type { FullPage } from '../pages/page';
import { arityOf, optionsOf, signatureOf } from './parameters';
import type { Suspicion } from './proof';
import { isScript, parseSnippet } from './snippets';
import { formerly, type Export, type Past, type Surface } from './surface';
import { EXPORT_ALL, traceOfExport, traceOfMember } from './traces';
import { typescript } from './typescript';

/** What importing from a specifier gives. Undefined if its package is not ours. */
export type Importer = (specifier: string) => Surface | { missing: Surface['origin'] } | 'unread' | undefined;

type Report = (node: Node, fault: Omit<Suspicion, 'file' | 'line'>) => void;

/** Checks what a page's examples import from the repository's packages, and how they call it. */
export function checkExamples(file: string, { fences }: FullPage, importFrom: Importer): Suspicion[] {
  const found: Suspicion[] = [];
  // An example often goes on from the one before, without its imports.
  const bound = new Map<string, Export | { surface: Surface; from: string }>();
  for (const { line, language, code } of fences) {
    if (!isScript(language) || (bound.size === 0 && !/\b(import|require)\b/.test(code))) continue;
    const source = parseSnippet(code, !/^([cm]?ts|typescript)$/.test(language));
    checkSnippet(source, bound, importFrom, (node, fault) => {
      const at = line + source.getLineAndCharacterOfPosition(node.getStart()).line + 1;
      found.push({ file, line: at, ...fault });
    });
  }
  return found;
}

function checkSnippet(
  source: SourceFile,
  bound: Map<string, Export | { surface: Surface; from: string }>,
  importFrom: Importer,
  report: Report,
): void {
  const ts = typescript();

  function lookUp({ surface, from }: { surface: Surface; from: string }, node: Node): Export | undefined {
    const name = node.getText();
    const it = surface.exports.get(name);
    if (!it && name !== 'default' && /^[\w$]+$/.test(name))
      report(node, {
        target: name,
        message: `"${from}" has no export called ${name}.`,
        traces: [traceOfExport(name), EXPORT_ALL],
        doubt: surface.mayHave(name) ? 'its exports could be read only in part' : undefined,
        heldIn: async (past) => (await formerly(past, { name, origin: surface.origin })) !== undefined,
      });
    return it;
  }

  /** `names` is what an import or a `require` binds. */
  function bind(specifier: Node | undefined, names: Node | undefined): void {
    if (!specifier || !ts.isStringLiteralLike(specifier)) return;
    const from = specifier.text;
    const surface = importFrom(from);
    if (surface === 'unread') {
      const message = `"${from}" is imported.`;
      report(specifier, { target: from, message, doubt: 'its source was not found', heldIn: () => false });
    } else if (surface && 'missing' in surface) {
      const { id, subpath } = surface.missing;
      report(specifier, {
        target: from,
        message: `"${from}" is not among its package's exports.`,
        heldIn: async (past) => (await past.surfacesOf(id)).has(subpath),
      });
    }
    const module = typeof surface === 'object' && 'exports' in surface ? { surface, from } : undefined;
    const set = (name: Node, value: ReturnType<typeof bound.get>) =>
      value ? bound.set(name.getText(), value) : bound.delete(name.getText());
    if (names && (ts.isNamedImports(names) || ts.isObjectBindingPattern(names))) {
      for (const element of names.elements)
        if (!('dotDotDotToken' in element && element.dotDotDotToken))
          set(element.name, module && lookUp(module, element.propertyName ?? element.name));
    } else if (names) set(ts.isNamespaceImport(names) ? names.name : names, module);
  }

  function exportAt(node: Node): Export | undefined {
    const value = bound.get((ts.isPropertyAccessExpression(node) ? node.expression : node).getText());
    if (!value || 'surface' in value !== ts.isPropertyAccessExpression(node)) return undefined;
    return 'surface' in value
      ? ts.isPropertyAccessExpression(node)
        ? lookUp(value, node.name)
        : undefined
      : value;
  }

  function checkCall(it: Export, { arguments: given }: CallExpression | NewExpression): void {
    const once = async (past: Past, holds: (then: Export) => boolean) => {
      const then = await formerly(past, it);
      return then !== undefined && holds(then);
    };
    for (const [index, argument] of (given ?? []).entries()) {
      if (ts.isSpreadElement(argument)) return;
      if (index >= arityOf(it))
        return report(argument, {
          target: it.name,
          message: `${signatureOf(it)} is given more arguments than it takes.`,
          heldIn: (past) => once(past, (then) => index < arityOf(then) && arityOf(then) < Infinity),
        });
      const options = ts.isObjectLiteralExpression(argument) ? optionsOf(it, index) : undefined;
      for (const { name } of options && ts.isObjectLiteralExpression(argument) ? argument.properties : []) {
        if (
          name &&
          (ts.isIdentifier(name) || ts.isStringLiteral(name)) &&
          /^[\w$-]+$/.test(name.text) &&
          !options?.has(name.text)
        )
          report(name, {
            target: name.text,
            message: `${it.name} declares no option called ${name.text}.`,
            traces: [traceOfMember(name.text, it.name)],
            heldIn: (past) => once(past, (then) => optionsOf(then, index)?.has(name.text) === true),
          });
      }
    }
  }

  function visit(node: Node): void {
    if (ts.isImportDeclaration(node)) {
      if (node.importClause?.name) bound.delete(node.importClause.name.text);
      return bind(node.moduleSpecifier, node.importClause?.namedBindings);
    }
    if (ts.isVariableDeclaration(node) && node.initializer) {
      const value = ts.isAwaitExpression(node.initializer) ? node.initializer.expression : node.initializer;
      if (ts.isCallExpression(value) && /^(require|import)$/.test(value.expression.getText()))
        return bind(value.arguments[0], node.name);
    }
    const declares =
      ts.isVariableDeclaration(node) ||
      ts.isParameter(node) ||
      ts.isBindingElement(node) ||
      ts.isFunctionDeclaration(node) ||
      ts.isClassDeclaration(node);
    if (declares && node.name) bound.delete(node.name.getText());
    const it = ts.isIdentifier(node) || ts.isPropertyAccessExpression(node) ? exportAt(node) : undefined;
    const { parent } = node;
    if (it && (ts.isCallExpression(parent) || ts.isNewExpression(parent)) && parent.expression === node)
      checkCall(it, parent);
    ts.forEachChild(node, visit);
  }

  ts.forEachChild(source, visit);
}
