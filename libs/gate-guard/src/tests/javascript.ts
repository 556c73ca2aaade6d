import { parseSync, visitorKeys, type CallExpression, type Node } from 'oxc-parser';
import type { Test, TestFile } from '../model';
import { canFail, withoutMessages } from './checks';
import { tidy } from './outline';

const TEST = /^[xf]?(it|test|specify|bench)$/;
const SUITE = /^[xf]?(describe|suite|context)$/;
const HOOK = /^(before|beforeEach|beforeAll|setup|suiteSetup)$/;
const SKIP =
  /^(skip|todo|fixme|fail|fails|failing|skipIf|runIf|if|todoIf|expectFailure|x(it|test|specify|describe|context))$/;
const MODIFIER = /^(only|each|for|concurrent|sequential|serial|parallel|shuffle|describe|suite|test|it)$/;
const ASSERTS =
  /^(assert|expect|should|verify|check|must)|^(fail|ok|equal|strictEqual|deepEqual|deepStrictEqual|throws|rejects|match)$/i;
const CONTEXT_ASSERTS =
  /^(is|not|true|false|truthy|falsy|like|same|error|snapshot|regex|has|type|(not|strict|deep|doesNot|throws)\w*)$/;
const ESSENTIAL = /^(it|test|describe|expect|assert)$/;
const DOES_NOTHING = /\.(skip|todo)$|^\([\w,]*\)=>\{\}$/;
/** The parser recurses, and would take the process with it. */
const DEEPEST = 500;

type Call = CallExpression;

function childrenOf(node: Node): Node[] {
  const fields = node as unknown as Record<string, Node | (Node | null)[] | null | undefined>;
  return (visitorKeys[node.type] ?? []).flatMap((key) => fields[key] ?? []).filter((child) => child !== null);
}

/** The names in `a.b(c).d`, which are `a`, `b` and `d`. */
function namesOf(node: Node): string[] {
  if (node.type === 'Identifier') return [node.name];
  if (node.type === 'ThisExpression') return ['this'];
  if (node.type === 'CallExpression') return namesOf(node.callee);
  if (node.type === 'TaggedTemplateExpression') return namesOf(node.tag);
  if (node.type === 'ConditionalExpression') return [...namesOf(node.consequent), ...namesOf(node.alternate)];
  if (node.type !== 'MemberExpression') return [''];
  return [...namesOf(node.object), nameOf(node.property)];
}

function nameOf(node: Node): string {
  return node.type === 'Identifier' ? node.name : node.type === 'Literal' ? String(node.value) : '';
}

const isFunction = ({ type }: Node) =>
  /^(ArrowFunctionExpression|Function(Expression|Declaration))$/.test(type);

function listIn(node: Node | null | undefined): Node | undefined {
  if (node?.type === 'TSAsExpression' || node?.type === 'TSSatisfiesExpression')
    return listIn(node.expression);
  return node?.type === 'ArrayExpression' ? node : undefined;
}

function loopedOver(node: Node): Node | undefined {
  if (node.type === 'ForOfStatement') return node.right;
  const callee = node.type === 'CallExpression' ? node.callee : undefined;
  return callee?.type === 'MemberExpression' && nameOf(callee.property) === 'forEach'
    ? callee.object
    : undefined;
}

/** `expect(total)` asserts nothing, unlike a project's own `expect(total === 3)`. */
const lacksMatcher = (node: Node) =>
  node.type === 'CallExpression' &&
  nameOf(node.callee) === 'expect' &&
  node.arguments.length === 1 &&
  node.arguments[0]?.type !== 'BinaryExpression';

function isTooDeep(text: string): boolean {
  let depth = 0;
  for (const [mark] of text.matchAll(/[([{}\])]/g))
    if ((depth = Math.max(0, depth + ('([{'.includes(mark) ? 1 : -1))) > DEEPEST) return true;
  return text
    .split(/[;,]/)
    .some((stretch) => stretch.length > 20_000 && stretch.replace(/[\w\s]/g, '').length > 10_000);
}

/** What a call declares: `it.skip('a', …)` a test, and `test.describe('b', …)` a suite. */
function kindOf({ callee, arguments: args }: Call): 'test' | 'suite' | undefined {
  const names = namesOf(callee);
  const [first = '', ...rest] = names;
  const hasBody = args.some(isFunction);
  const isDeclared =
    (TEST.test(first) || SUITE.test(first)) && rest.every((name) => SKIP.test(name) || MODIFIER.test(name));
  const isSubtest = hasBody && args.length > 1 && names.length === 2 && names[1] === 'test';
  const isTitled =
    /Literal$/.test(args[0]?.type ?? '') && typeof (args[0] as { value?: unknown }).value !== 'boolean';
  // Playwright's `test.skip(condition, 'why')` declares nothing.
  if (!(isDeclared || isSubtest) || !(hasBody || isTitled || (args.length > 1 && rest.length === 0)))
    return undefined;
  return names.some((name) => SUITE.test(name)) ? 'suite' : 'test';
}

/** Reads the tests of node:test, Jest, Vitest, Mocha, AVA, tap and Playwright. */
export function readJavaScript(source: string, path: string): TestFile | undefined {
  if (isTooDeep(source)) return undefined;
  const lang = /js$/.test(path) ? 'jsx' : undefined;
  const { program, comments, errors } = parseSync(path, source, {
    lang,
    sourceType: 'unambiguous',
    preserveParens: false,
  });
  if (errors.length > 0 && program.body.length === 0) return undefined;
  const pieces = comments.map(
    ({ start, end }, index) => source.slice(comments[index - 1]?.end ?? 0, start) + ' '.repeat(end - start),
  );
  const text = pieces.join('') + source.slice(comments.at(-1)?.end ?? 0);
  const codeOf = ({ start, end }: Node) =>
    tidy(
      text
        .slice(start, end)
        .replace(
          /(['"])(?:\\.|(?!\1)[^\\\n])*\1/g,
          (it) => `"_${it.slice(1, -1).replace(/[^\p{L}\d]+/gu, '_')}"`,
        )
        .replaceAll(';', ' '),
    );

  const tests: Test[] = [];
  const silencers: string[] = [];
  const helpers = new Map<string, boolean>();
  /** By name, the lists that have been declared so far. */
  const tables = new Map<string, Node | undefined>();
  const asserts = (names: string[]) =>
    names.some((name) => ASSERTS.test(name)) ||
    (names.length === 2 && names[0] === 't' && CONTEXT_ASSERTS.test(names[1] ?? ''));
  const mayFail = (node: Node): boolean =>
    node.type === 'ThrowStatement' ||
    (node.type === 'MemberExpression' && /^process\.exit/.test(namesOf(node).join('.'))) ||
    (node.type === 'CallExpression' &&
      (asserts(namesOf(node)) ||
        helpers.get(nameOf(node.callee)) === true ||
        (namesOf(node)[0] === 'done' && node.arguments.length > 0))) ||
    childrenOf(node).some(mayFail);
  (function findHelpers(node: Node) {
    const body =
      node.type === 'VariableDeclarator' ? node.init : node.type === 'FunctionDeclaration' ? node : undefined;
    if (body && isFunction(body) && 'id' in node && node.id)
      helpers.set(nameOf(node.id), helpers.get(nameOf(node.id)) === true || mayFail(body));
    else if (node.type !== 'CallExpression' || kindOf(node) !== 'test') childrenOf(node).forEach(findHelpers);
  })(program);

  /** The file, a suite or a test, while it is read. */
  interface Scope extends Test {
    returns: number;
    inner: Test[];
  }
  const open = (name: string, suite: string, body: string): Scope => ({
    name,
    suite,
    body,
    checks: [],
    calls: [],
    cases: [],
    skips: [],
    exits: 0,
    returns: 0,
    inner: [],
  });

  function declare(call: Call, kind: 'test' | 'suite', outer: Scope, condition: string): void {
    const names = namesOf(call.callee);
    const [title] = call.arguments;
    const body = call.arguments.findLast(isFunction);
    const name = !title || title === body ? '' : nameOf(title) || text.slice(title.start, title.end);
    const code = body && 'body' in body ? body.body : call.arguments[1];
    const scope = open(
      name,
      outer === file ? '' : `${outer.suite} ${outer.name}`.trim(),
      code ? codeOf(code) : '',
    );
    if (names.some((it) => it === 'only' || /^f(it|describe)$/.test(it))) silencers.push(names.join('.'));
    if (names.some((it) => SKIP.test(it)))
      scope.skips.push(names.some((it) => /^(if|\w+If)$/.test(it)) ? codeOf(call.callee) : 'skip');
    if (!code) scope.skips.push('skip');
    if (condition) scope.skips.push(condition);
    if (outer.returns > 0) scope.skips.push('return');
    for (const option of call.arguments.flatMap((it) =>
      it.type === 'ObjectExpression' ? it.properties : [],
    )) {
      if (option.type !== 'Property' || codeOf(option.value) === 'false') continue;
      if (SKIP.test(nameOf(option.key)))
        scope.skips.push(option.value.type === 'Literal' ? 'skip' : codeOf(option));
      if (nameOf(option.key) === 'only') silencers.push('only: true');
    }
    if (call.callee.type === 'CallExpression') scope.cases = rowsOf(call.callee.arguments[0]);
    if (body) for (const child of childrenOf(body)) read(child, scope, '', true);
    const declared = kind === 'test' ? [scope, ...scope.inner] : scope.inner;
    for (const test of scope.inner) test.skips.push(...scope.skips);
    if (kind === 'suite') for (const test of declared) test.cases.push(...scope.cases);
    else tests.push(scope);
    outer.inner.push(...declared);
    outer.calls.push('');
  }

  function rowsOf(list: Node | undefined): string[] {
    const rows = list?.type === 'Identifier' ? tables.get(list.name) : listIn(list);
    return rows ? childrenOf(rows).map(codeOf) : [];
  }

  function check(node: Node, scope: Scope, condition: string): void {
    if (!canFail(codeOf(node))) return;
    scope.checks.push(condition + codeOf(node));
    scope.exits = scope.returns;
  }

  /** `isOwn` is false inside a function that the test only defines. */
  function read(node: Node, scope: Scope, condition: string, isOwn: boolean): void {
    if (node.type === 'IfStatement') {
      const test = codeOf(node.test);
      read(node.test, scope, condition, isOwn);
      if (!/^(false|0)($|&&)/.test(test)) read(node.consequent, scope, `if(${test})`, isOwn);
      if (node.alternate) read(node.alternate, scope, `if(!${test})`, isOwn);
      return;
    }
    if (
      node.type === 'TryStatement' &&
      node.handler &&
      !mayFail(node.handler) &&
      !/[^=]=[^=>]/.test(codeOf(node.handler))
    ) {
      const [checks, calls] = [scope.checks.length, scope.calls.length];
      read(node.block, scope, condition, isOwn);
      [scope.checks.length, scope.calls.length] = [checks, calls];
      if (node.finalizer) read(node.finalizer, scope, condition, isOwn);
      return;
    }
    if (
      node.type === 'VariableDeclarator' &&
      node.init &&
      ESSENTIAL.test(nameOf(node.id)) &&
      DOES_NOTHING.test(codeOf(node.init))
    )
      silencers.push(`its own "${nameOf(node.id)}"`);
    if (node.type === 'VariableDeclarator') tables.set(nameOf(node.id), listIn(node.init));
    if (node.type === 'ExpressionStatement' && lacksMatcher(node.expression) && !helpers.has('expect'))
      return;
    if (node.type === 'ThrowStatement') check(node, scope, condition);
    if (node.type === 'AssignmentExpression' && codeOf(node.left) === 'process.exitCode') {
      if (codeOf(node.right) === '0') silencers.push('process.exitCode = 0');
      else check(node, scope, condition);
    }
    if (node.type === 'CallExpression') {
      const kind = kindOf(node);
      if (kind) return declare(node, kind, scope, condition);
      const names = namesOf(node);
      const last = names.at(-1) ?? '';
      if (names.join('.') === 'process.exit') {
        if (node.arguments.every((it) => codeOf(it) === '0')) silencers.push('process.exit(0)');
        else check(node, scope, condition);
      } else if (
        /^((t|this|test|ctx|context|testInfo)\.(skip|todo|fixme)|test\.fail|skip|pending)$/.test(
          names.join('.'),
        )
      ) {
        scope.skips.push(withoutMessages(condition + codeOf(node)));
      } else if (HOOK.test(last)) {
        // A hook may skip its suite, but what it asserts is no test's.
        const hook = open('', '', '');
        for (const child of node.arguments) read(child, hook, '', false);
        scope.skips.push(...hook.skips);
        return;
      } else if (asserts(names)) {
        check(node, scope, condition);
        for (const child of node.arguments.filter(isFunction)) read(child, scope, condition, false);
        return;
      } else if (helpers.get(names[0] ?? '')) {
        scope.calls.push(codeOf(node));
        scope.exits = scope.returns;
      }
    }
    const checks = scope.checks.length + scope.calls.length;
    const [rows, declared] = [rowsOf(loopedOver(node)), scope.inner.length];
    for (const child of childrenOf(node)) read(child, scope, condition, isOwn && !isFunction(node));
    // A loop's rows are cases of the tests that it declares, or else of the one that it asserts in.
    if (scope.inner.length > declared)
      for (const test of scope.inner.slice(declared)) test.cases = test.cases.concat(rows);
    else if (rows.length > 0 && scope.checks.length + scope.calls.length > checks)
      scope.cases = scope.cases.concat(rows);
    if (node.type === 'ReturnStatement' && isOwn && scope.checks.length + scope.calls.length === checks)
      scope.returns++;
  }

  const file = open(path.slice(path.lastIndexOf('/') + 1), '', codeOf(program));
  read(program, file, '', true);
  for (const test of tests) test.skips.push(...file.skips);
  // A file that declares no test may still be one: it fails by throwing.
  const isOneTest =
    tests.length === 0 && program.body.some((it) => !/Declaration$/.test(it.type) && mayFail(it));
  return { tests: isOneTest ? [file] : tests, silencers, helpers };
}
