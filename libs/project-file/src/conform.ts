import { suggest } from '@steward/suggest';
import type { JsonSchema } from './fields';
import { isMapping, valueAt, type Issue, type Mapping, type Path } from './values';

const truths = new Map([
  ...['true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'off'].map((word) => [word, false] as const),
]);

/**
 * Gives each scalar, which was read as text, the type that its schema asks for. So `test: true` is a command,
 * `model: 4.10` keeps its zero and `push: no` is false. It also finds unknown keys and values of the wrong kind.
 */
export function conform(data: unknown, whole: JsonSchema): { data: unknown; issues: Issue[] } {
  const issues: Issue[] = [];

  function visit(value: unknown, given: unknown, path: Path): unknown {
    function refuse(message: string): unknown {
      issues.push({ path, message });
      return value;
    }
    const choices = choicesOf(given);
    if (value === null && choices.some(({ type }) => type === 'null')) return null;
    const schema = choices.find((choice) => isMeant(choice, value)) ?? choices[0] ?? {};
    const text = typeof value === 'string' ? value.trim() : '';
    switch (schema.type) {
      case 'object':
        if (value === null || isMapping(value)) return visitMapping(value ?? {}, schema, path);
        return refuse(
          `must have keys with values beneath it${Array.isArray(value) ? ', and no "-" before them' : ''}`,
        );
      case 'array':
        if (value !== null && !Array.isArray(value))
          return refuse('must be a list. Start each item with "- ".');
        return (value ?? []).map((item, index) => visit(item, schema.items, [...path, String(index)]));
      case 'string':
        if (value === null || typeof value === 'string') return value ?? '';
        return refuse('must be text. Put it in quotes.');
      case 'boolean':
        return truths.get(text.toLowerCase()) ?? refuse('must be true or false');
      case 'integer':
      case 'number':
        // "1,000" and "1.000" are different numbers in different countries, so neither is taken for a whole one.
        if ((schema.type === 'integer' ? /^[+-]?\d+$/ : /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i).test(text))
          return Number(text);
        return refuse(
          schema.type === 'integer'
            ? `must be a whole number, in digits alone${choices.map((it) => (it.const ? `, or ${String(it.const)}` : '')).join('')}`
            : 'must be a number such as 12.50, with no unit and no comma',
        );
      default:
        return value;
    }
  }

  function visitMapping(mapping: Mapping, schema: JsonSchema, path: Path): Mapping {
    const { properties = {}, patternProperties = {}, additionalProperties } = schema;
    const entries = Object.entries(mapping).flatMap(([key, value]) => {
      if (Object.keys(patternProperties).some((pattern) => new RegExp(pattern).test(key))) return [];
      const known = key !== '__proto__' && (valueAt(properties, key) ?? additionalProperties);
      if (known) return [[key, visit(value, known, [...path, key])] as const];
      issues.push({
        path: [...path, key],
        message: `is not a key of the file. ${hint(key, Object.keys(properties))}`,
      });
      return [];
    });
    return Object.fromEntries(entries);
  }

  return { data: visit(data, whole, []), issues };
}

function hint(key: string, known: string[]): string {
  const longer =
    key.length > 3 &&
    known.find((name) => name.startsWith(key.replace(/[-_](\w)/g, (_, next: string) => next.toUpperCase())));
  return longer ? `Did you mean "${longer}"?` : suggest(key, known);
}

function choicesOf(given: unknown): JsonSchema[] {
  if (!isMapping(given)) return [];
  const schema = given as JsonSchema;
  const types = [schema.type].flat();
  return (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? types.map((type) => ({ ...schema, type }));
}

/** Whether a value names this choice of a union, by being its constant or by having it in a key. */
function isMeant({ const: constant, properties = {} }: JsonSchema, value: unknown): boolean {
  if (!isMapping(value)) return constant !== undefined && constant === value;
  return Object.entries(properties).some(([key, it]) => isMapping(it) && isMeant(it, valueAt(value, key)));
}
