import { attempt, parentOf, pathOf } from '@steward/folder';
import type * as Oxc from 'oxc-parser';
import type { Tree } from '../../folder/tree';
import {
  choice,
  Computed,
  entriesOf,
  get,
  isComputed,
  isPartial,
  isTable,
  listOf,
  OPEN,
  resultOf,
  UNKNOWN,
  type Table,
} from './value';

type Scope = Map<string, () => unknown>;
interface Place {
  path: string;
  source: string;
  scope: Scope;
}

const ENDINGS = [
  '',
  '.ts',
  '.mts',
  '.js',
  '.mjs',
  '.cjs',
  '.tsx',
  '/index.ts',
  '/index.mts',
  '/index.js',
  '/index.mjs',
];
/** These return their argument, with nothing changed that bears on links. */
const WRAPPER = /^(define\w+|with(Mermaid|Pwa|Sidebar))$/;
const MOST_STEPS = 200_000;

/** What a JavaScript or TypeScript file exports by default, as far as its text and that of its imports tell. Nothing is run. */
export async function readScript(tree: Tree, path: string, text?: string): Promise<unknown> {
  const { parseSync } = await import('oxc-parser');
  const modules = new Map<string, unknown>();
  let steps = 0;

  function moduleAt(file: string, source = tree.read(file)): unknown {
    if (modules.has(file) || source === undefined) return modules.get(file) ?? UNKNOWN;
    modules.set(file, UNKNOWN);
    if (file.endsWith('.json')) {
      const data: unknown = attempt(() => JSON.parse(source) as unknown) ?? UNKNOWN;
      return modules.set(file, { ...(isTable(data) && data), default: data }).get(file);
    }
    const { program, errors } = parseSync(file, source);
    if (errors.length > 0) return UNKNOWN;
    return modules.set(file, exportsOf(program.body, { path: file, source, scope: new Map() })).get(file);
  }

  function imported(specifier: unknown, { path: from }: Place): unknown {
    if (typeof specifier !== 'string') return UNKNOWN;
    if (!specifier.startsWith('.')) return new Computed('call', [], specifier);
    const stem = pathOf(parentOf(from), specifier);
    const files = [stem, stem.replace(/\.[cm]?js$/, '')].flatMap((it) =>
      ENDINGS.map((ending) => it + ending),
    );
    const file = files.find((it) => tree.at(it) === 'file' && /\.([cm]?[jt]sx?|json)$/.test(it));
    return file === undefined ? UNKNOWN : moduleAt(file);
  }

  const member = (owner: unknown, key: string) =>
    isComputed(owner) && owner.kind === 'call' ? owner : get(owner, key);

  function bind(pattern: Oxc.Node, read: () => unknown, place: Place): void {
    if (pattern.type === 'Identifier') {
      let known: { value: unknown } | undefined;
      place.scope.set(pattern.name, () => {
        if (known) return known.value;
        known = { value: UNKNOWN };
        return (known.value = withChanges(pattern.name, read(), place.source));
      });
    } else if (pattern.type === 'ObjectPattern') {
      for (const it of pattern.properties)
        if (it.type === 'Property') bind(it.value, () => member(read(), keyOf(it, place) ?? ''), place);
    }
  }

  function declare(statements: Oxc.Node[], place: Place): void {
    for (const statement of statements) {
      const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
      if (node?.type === 'FunctionDeclaration' && node.id) bind(node.id, () => evaluate(node, place), place);
      if (node?.type === 'VariableDeclaration')
        for (const { id, init } of node.declarations) bind(id, () => evaluate(init, place), place);
      if (node?.type !== 'ImportDeclaration') continue;
      for (const it of node.specifiers) {
        const name = it.type === 'ImportSpecifier' ? nameOf(it.imported) : 'default';
        const whole = () => imported(node.source.value, place);
        bind(it.local, it.type === 'ImportNamespaceSpecifier' ? whole : () => member(whole(), name), place);
      }
    }
  }

  function exportsOf(statements: Oxc.Node[], place: Place): Table {
    declare(statements, place);
    const all: Table = { [OPEN]: true };
    const offer = (name: string, read: () => unknown) =>
      Object.defineProperty(all, name, { get: read, configurable: true });
    for (const node of statements) {
      if (node.type === 'ExportDefaultDeclaration') offer('default', () => evaluate(node.declaration, place));
      if (node.type === 'ExpressionStatement' && node.expression.type === 'AssignmentExpression') {
        const { left, right } = node.expression;
        if (/^module\.exports$|\$docsify$/.test(place.source.slice(left.start, left.end)))
          for (const name of ['default', 'module.exports']) offer(name, () => evaluate(right, place));
      }
      if (node.type !== 'ExportNamedDeclaration') continue;
      const { declaration, specifiers, source } = node;
      const local = (name: string) =>
        source ? member(imported(source.value, place), name) : place.scope.get(name)?.();
      const declared =
        declaration?.type === 'VariableDeclaration'
          ? declaration.declarations
          : declaration?.type === 'FunctionDeclaration'
            ? [declaration]
            : [];
      for (const { id } of declared) if (id?.type === 'Identifier') offer(id.name, () => local(id.name));
      for (const it of specifiers) offer(nameOf(it.exported), () => local(nameOf(it.local)));
    }
    return all;
  }

  function keyOf({ key, computed }: { key: Oxc.Node; computed: boolean }, place: Place): string | undefined {
    const name = !computed && key.type === 'Identifier' ? key.name : evaluate(key, place);
    return typeof name === 'string' || typeof name === 'number' ? String(name) : undefined;
  }

  function tableOf({ properties }: Oxc.ObjectExpression, place: Place): Table {
    const table: Table = {};
    for (const it of properties) {
      if (it.type === 'Property') {
        table[keyOf(it, place) ?? OPEN] = evaluate(it.value, place);
        continue;
      }
      const spread = evaluate(it.argument, place);
      for (const [key, value] of entriesOf(spread))
        table[key] = isTable(spread) ? value : choice(table[key], value);
      if (isPartial(spread)) table[OPEN] = true;
    }
    return table;
  }

  function functionOf(node: Oxc.Function | Oxc.ArrowFunctionExpression, outer: Place): Computed {
    return new Computed('function', [], outer.source.slice(node.start, node.end), (args) => {
      const place = { ...outer, scope: new Map(outer.scope) };
      node.params.forEach((it, index) => bind(it, () => args[index] ?? UNKNOWN, place));
      if (node.body?.type !== 'BlockStatement') return evaluate(node.body, place);
      const { body } = node.body;
      declare(body, place);
      const returnsEarly = body.some(
        ({ type, start, end }) =>
          /^(If|Switch|Try)/.test(type) && /\breturn\b/.test(place.source.slice(start, end)),
      );
      const result = evaluate(body.find((it) => it.type === 'ReturnStatement')?.argument, place);
      return returnsEarly ? choice(result, UNKNOWN) : result;
    });
  }

  function called({ callee, arguments: given }: Oxc.CallExpression, place: Place): unknown {
    const name = place.source.slice(callee.start, callee.end);
    const args = given.map((it) => evaluate(it, place));
    if (name === 'require.resolve' || WRAPPER.test(name)) return resultOf(args[0]);
    if (name === 'require') {
      const all = imported(args[0], place);
      return isTable(all) ? (all['module.exports'] ?? all.default ?? all) : all;
    }
    if (callee.type === 'MemberExpression' && name.endsWith('.filter'))
      return listOf(evaluate(callee.object, place));
    const target = evaluate(callee, place);
    if (!isComputed(target)) return UNKNOWN;
    return target.call ? target.call(args) : new Computed('call', [...target.parts, ...args], target.name);
  }

  function evaluate(node: Oxc.Node | null | undefined, place: Place): unknown {
    if (!node || ++steps > MOST_STEPS) return UNKNOWN;
    const of = (it: Oxc.Node) => evaluate(it, place);
    if (node.type === 'Literal') return 'regex' in node ? UNKNOWN : node.value;
    if (node.type === 'Identifier')
      return node.name === 'undefined' ? undefined : (place.scope.get(node.name) ?? (() => UNKNOWN))();
    if (node.type === 'ObjectExpression') return tableOf(node, place);
    if (node.type === 'ArrayExpression')
      return node.elements.flatMap((it) =>
        it?.type === 'SpreadElement' ? listOf(of(it.argument)) : [evaluate(it, place)],
      );
    if (node.type === 'TemplateLiteral')
      return joined(
        node.quasis.flatMap(({ value }, index) => [
          value.cooked,
          ...node.expressions.slice(index, index + 1).map(of),
        ]),
      );
    if (node.type === 'BinaryExpression' && node.operator === '+')
      return joined([of(node.left), of(node.right)]);
    if (node.type === 'ConditionalExpression') return choice(of(node.consequent), of(node.alternate));
    if (node.type === 'LogicalExpression')
      return choice(node.operator === '&&' ? undefined : of(node.left), of(node.right));
    if (node.type === 'MemberExpression') {
      const [owner, key] = [of(node.object), keyOf({ key: node.property, computed: node.computed }, place)];
      return key === undefined || !(isTable(owner) || isComputed(owner)) ? UNKNOWN : member(owner, key);
    }
    if (node.type === 'CallExpression') return called(node, place);
    if (node.type === 'ImportExpression') return imported(of(node.source), place);
    if (node.type === 'AwaitExpression') return of(node.argument);
    if (
      node.type === 'ArrowFunctionExpression' ||
      node.type === 'FunctionExpression' ||
      node.type === 'FunctionDeclaration'
    )
      return functionOf(node, place);
    const isWrapped = /^(TS(As|Satisfies|NonNull)|Parenthesized|Chain)Expression$/.test(node.type);
    return isWrapped ? of((node as Oxc.ParenthesizedExpression).expression) : UNKNOWN;
  }

  return attempt(() => resultOf(get(moduleAt(path, text), 'default'))) ?? UNKNOWN;
}

const nameOf = (node: Oxc.ModuleExportName) => (node.type === 'Identifier' ? node.name : node.value);
const joined = (parts: unknown[]) => (parts.every((it) => typeof it === 'string') ? parts.join('') : UNKNOWN);

/** What a later statement sets or adds to, as in `config.plugins.push(…)`, is not known whole. */
function withChanges(name: string, value: unknown, source: string): unknown {
  const own = name.replaceAll('$', '\\$');
  const change = String.raw`(?:^|[;{)]|Object\.assign\()[ \t]*${own}(?:[!?]?\.(\w+))??(?:[!?]?\.\w+|\[[^\]\n]*\])*?(?:\s*[+|?]*=(?![=>])|[!?]?\.(?:push|unshift|splice)\(|(?<=assign\(${own}),)`;
  let result = value;
  for (const [found] of source.matchAll(new RegExp(change, 'gm'))) {
    const [, key] = new RegExp(String.raw`${own}[!?]?\.(\w+)`).exec(found) ?? [];
    if (Array.isArray(result)) result = [...(result as unknown[]), UNKNOWN];
    else if (isTable(result) && key !== undefined)
      result = { ...result, [key]: choice(result[key], UNKNOWN) };
    else result = choice(result, UNKNOWN);
  }
  return result;
}
