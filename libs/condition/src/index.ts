import { celEnv, isCelError, isCelMap, parse, plan, unparse, type CelInput } from '@bufbuild/cel';
import { suggest } from '@steward/suggest';
import { LRUCache } from 'lru-cache';

type Expr = ReturnType<typeof parse>['expr'];
export type { CelInput };
export type Bindings = Record<string, Map<string, CelInput> | Map<bigint, CelInput>>;

/** What a condition may speak of. */
export interface Scope {
  /** Values of the types that the real ones will have. */
  sample: Bindings;
  example: string;
  /** Says why a name, or a number as an index, is not there. */
  explainMissing(name: string | bigint): string | undefined;
  /** A binding whose fields are known only to be text. */
  open?: string;
}

const env = celEnv();
const compiled = new LRUCache<string, (bindings: Bindings) => unknown>({
  max: 1000,
  memoMethod: (condition) => plan(env, parse(condition)),
});
const functions =
  'size contains startsWith endsWith matches int uint double string bool bytes type dyn timestamp duration has exists exists_one all filter map'.split(
    ' ',
  );

/** Whether a CEL condition holds, or why that could not be worked out. */
export function evaluate(condition: string, bindings: Bindings): boolean | { error: string } {
  const result = compiled.memo(condition)(bindings);
  if (typeof result === 'boolean') return result;
  return { error: isCelError(result) ? result.message : 'it is neither true nor false' };
}

/** What is wrong with a CEL condition, and the nearest that is valid. */
export function conditionProblem(condition: string, scope: Scope): string | undefined {
  const fault = faultIn(condition, scope);
  if (!fault) return undefined;
  // The habits of JavaScript, Python and SQL, outside of quoted text.
  const mended = condition.replace(/"[^"]*"|'[^']*'|!==|[!<>]=|=+|\b(?:and|or)\b|\.includes\b/gi, (part) => {
    const better = { '!==': '!=', '=': '==', '===': '==', and: '&&', or: '||', '.includes': '.contains' };
    return new Map(Object.entries(better)).get(part.toLowerCase()) ?? part;
  });
  return `is not valid: ${fault}${faultIn(mended, scope) ? '' : ` Did you mean: ${mended}`}`;
}

function faultIn(condition: string, scope: Scope): string | undefined {
  const { sample, example, open } = scope;
  let root: Expr;
  try {
    root = parse(condition).expr;
  } catch (error) {
    return `${(error as Error).message.replace(/^<input>:\d+:(\d+):/, 'at column $1,')}. Write CEL, such as: ${example}.`;
  }
  const valueOf = (expr: Expr): unknown => plan(env, expr)(sample);

  function check(expr: Expr | undefined, locals: string[]): string | undefined {
    if (!expr) return undefined;
    const { case: kind, value: node } = expr.exprKind;
    const first = (parts: (Expr | undefined)[], names = locals) =>
      parts.map((part) => check(part, names)).find(Boolean);
    switch (kind) {
      case 'identExpr':
        return [...locals, ...Object.keys(sample)].includes(node.name) ? undefined : unknownName(node.name);
      case 'selectExpr':
        return first([node.operand]) ?? unknownKey(node.operand, node.field, locals);
      case 'listExpr':
        return first(node.elements);
      case 'comprehensionExpr':
        return first([node.iterRange]) ?? first([node.loopStep], [...locals, node.iterVar, node.accuVar]);
      case 'callExpr': {
        if (
          /^[a-z]\w*$/i.test(node.function) &&
          !/^get[A-Z]/.test(node.function) &&
          !functions.includes(node.function)
        )
          return `no function is called "${node.function}". ${suggest(node.function, functions)}`;
        const [operand, index] = node.function === '_[_]' ? node.args : [];
        return (
          first([node.target, ...node.args]) ??
          (index && unknownKey(operand, valueOf(index), locals)) ??
          (locals.length === 0 ? mistyped(expr) : undefined)
        );
      }
      default:
        return undefined;
    }
  }

  function unknownName(name: string): string {
    const owner = Object.keys(sample).find((it) => (sample[it] as Map<unknown, unknown>).has(name));
    const hint = owner ? `Did you mean "${owner}.${name}"?` : suggest(name, Object.keys(sample));
    return scope.explainMissing(name) ?? `nothing is called "${name}". ${hint}`;
  }

  function unknownKey(operand: Expr | undefined, key: unknown, locals: string[]): string | undefined {
    if (!operand || (typeof key !== 'string' && typeof key !== 'bigint')) return undefined;
    const [owner, values] = [unparse(operand), valueOf(operand)];
    if (locals.includes(owner) || !isCelMap(values) || values.has(key)) return undefined;
    if (owner === open) return void (sample[owner] as Map<unknown, unknown>).set(key, '');
    const names = [...values.keys()].filter((name) => typeof name === 'string');
    if (typeof key === 'bigint') return scope.explainMissing(key) ?? `${owner} has no item ${key}.`;
    const hint = names.length > 0 ? suggest(key, names) : `Write it like this: ${example}.`;
    return `${owner} has no field "${key}". ${hint}`;
  }

  /** Each call is tried by itself, since `&&` and `||` would hide a fault on their other side. */
  function mistyped(expr: Expr): string | undefined {
    const result = valueOf(expr);
    const [, types] =
      (isCelError(result) && /no matching overload.* applied to '(.*)'/.exec(result.message)) || [];
    if (types) return `${unparse(expr)} cannot be worked out for the types ${types}.`;
    if (isCelError(result) && /regexp/i.test(result.message)) return `${result.message}.`;
    const call = expr.exprKind.case === 'callExpr' ? expr.exprKind.value : undefined;
    if (call?.function !== '_==_' && call?.function !== '_!=_') return undefined;
    const sides = call.args.map(valueOf);
    const texts = call.args.filter((_, index) => typeof sides[index] === 'string');
    if (sides.some(isCelError) || texts.length !== 1) return undefined;
    return `${unparse(expr)} compares text with something else, and is always the same. ${texts.map(unparse).join()} is text.`;
  }

  const fault = check(root, []);
  if (fault) return fault;
  const result = valueOf(root);
  return typeof result === 'boolean' || isCelError(result) ? undefined : 'it must be true or false.';
}
