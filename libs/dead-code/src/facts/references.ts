import type { Program } from 'oxc-parser';
import { evaluate, HERE, isJoin } from './evaluate';
import type { Facts, Import } from './facts';
import { dottedName, isReference, textOf, visit, type Node } from './syntax';
import { namesIn, unique } from './words';

const LOADER =
  /^(require|require\.resolve|module\.require|import\.meta\.resolve|importScripts|(jest|vi)\.(mock|doMock|requireActual|importActual|unstable_mockModule))$/;
const GLOB_LOADER = /^(import\.meta\.glob(Eager)?|Astro\.glob)$/;
const FOLDER_LOADER = /^(require\.context|import\.meta\.webpackContext)$/;
/** These take a folder by its bare name. */
const SERVER = /static|serve|sirv|fromAsset|autoload/i;
const LISTER = /(^|\.)(readdir|readdirSync|opendir|glob|globSync|globby|fg|requireDir|requireAll)(\.sync)?$/;

export interface References extends Facts {
  imports: Import[];
  /** How often each name is written, and for a namespace which of its members are read. */
  names: Map<string, { count: number; members: string[] }>;
  /** Where each string is. */
  written: { text: string; at: number }[];
}

/** All that a program refers to, apart from its `import` and `export` statements. `isPassiveKey` is for a file of settings. */
export function referencesOf(program: Program, isPassiveKey?: (key: string) => boolean): References {
  const found: References = { imports: [], names: new Map(), written: [] };
  const constants = new Map<string, Node>();
  const [loaded, computed]: [Node[], Node[]] = [[], []];
  const [settings, anchored, loads]: [string[], string[], string[]] = [[], [], []];
  const passive: Node[] = [];
  const isPassive = ({ start }: Node) => passive.some((it) => it.start <= start && start < it.end);

  function addString(text: string, node: Node): void {
    for (const name of namesIn(text)) {
      if (isPassive(node)) settings.push(name);
      else found.written.push({ text: name, at: node.start });
    }
  }

  function addName(name: string, node: Node, parent: Node | undefined): void {
    let use = found.names.get(name);
    if (!use) found.names.set(name, (use = { count: 0, members: [] }));
    use.count++;
    const isDotted =
      (parent?.type === 'MemberExpression' && !parent.computed) || parent?.type === 'JSXMemberExpression';
    const member =
      isDotted && parent.object === node
        ? parent.property
        : parent?.type === 'TSQualifiedName' && parent.left === node
          ? parent.right
          : undefined;
    if (member) use.members.push(textOf(member) ?? '');
  }

  function addCall(callee: string, [first]: Node[], node: Node): void {
    if (LISTER.test(callee)) found.listsFolders = true;
    if (!first) return;
    if (SERVER.test(callee) && first.type === 'Literal') addString(`./${textOf(first) ?? ''}`, first);
    if (LOADER.test(callee)) loaded.push(first);
    else if (FOLDER_LOADER.test(callee)) loads.push(`${evaluate(first, constants)}/*`);
    else if (GLOB_LOADER.test(callee))
      for (const pattern of first.type === 'ArrayExpression' ? first.elements : [first])
        loads.push(evaluate(pattern ?? undefined, constants));
    else if (isJoin(callee) || callee === 'URL') computed.push(node);
    else if (dottedName(first) === '__dirname') computed.push(first);
  }

  visit(program, (node, parent) => {
    switch (node.type) {
      case 'Identifier':
      case 'JSXIdentifier':
        if (isReference(node, parent)) addName(node.name, node, parent);
        break;
      case 'Literal':
        // `declare module '*.png'` gives a type to such files, and loads none.
        if (typeof node.value === 'string' && parent?.type !== 'TSModuleDeclaration')
          addString(node.value, node);
        break;
      case 'ImportDeclaration':
      case 'ExportAllDeclaration':
        return false;
      case 'ExportNamedDeclaration':
        return node.declaration !== null;
      case 'VariableDeclarator':
        // A name that is declared twice has no one value.
        if (node.id.type === 'Identifier' && node.init)
          constants.set(node.id.name, constants.has(node.id.name) ? program : node.init);
        break;
      case 'Property':
        // Serverless platforms name a handler as `file.export`.
        if (textOf(node.key) === 'handler' && node.value.type === 'Literal')
          addString((textOf(node.value) ?? '').replace(/\.\w+$/, '.js'), node);
        if (!isPassiveKey) break;
        if (isPassiveKey(textOf(node.key) ?? '')) passive.push(node);
        if (node.key.type === 'Identifier') settings.push(node.key.name);
        break;
      case 'TemplateLiteral':
        computed.push(node);
        break;
      case 'BinaryExpression':
        if (node.operator === '+' && parent?.type !== 'BinaryExpression') computed.push(node);
        break;
      case 'ImportExpression':
        loaded.push(node.source);
        break;
      case 'TSImportType':
        loaded.push(node.source);
        break;
      case 'TSExternalModuleReference':
        loaded.push(node.expression);
        break;
      case 'CallExpression':
      case 'NewExpression':
        addCall(dottedName(node.callee), node.arguments, node);
        break;
      case 'Decorator':
        found.hasDecorators = true;
        break;
      default:
    }
    return true;
  });

  for (const node of loaded) {
    if (node.type === 'ConditionalExpression') {
      loaded.push(node.consequent, node.alternate);
      continue;
    }
    const path = evaluate(node, constants).replace(HERE, '.');
    if (!path.includes('*')) found.imports.push({ specifier: path });
    else if (/^[^*]*\/|\/[^*/]+\//.test(path)) loads.push(path);
    else if (path.startsWith('*')) found.loadsUnknown = true;
    else addString(path, node);
  }
  for (const node of computed) {
    const path = evaluate(node, constants);
    if (!path.startsWith(HERE)) addString(path.replaceAll(HERE, '.'), node);
    else (isPassive(node) ? settings : anchored).push(path.replace(HERE, '.'));
  }
  return { ...found, settings: unique(settings), anchored: unique(anchored), loads: unique(loads) };
}
