import { formatDuration, parseDuration } from '@steward/duration';
import { z } from 'zod';
import { isMapping, type Issue, type Mapping } from './values';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What an editor checks a file with. It allows no key that the schema would drop. */
export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      const values = jsonSchema.additionalProperties;
      if (jsonSchema.properties) jsonSchema.additionalProperties = false;
      // Options are text, and nobody puts `false` or `10` in quotes.
      else if (isMapping(values) && values.type === 'string')
        jsonSchema.additionalProperties = { anyOf: [values, { type: 'number' }, { type: 'boolean' }] };
    },
  });
  return rest;
}

export function parseFields<Schema extends z.ZodType>(
  schema: Schema,
  data: unknown,
): { values: z.output<Schema> } | { issues: Issue[] } {
  const result = schema.safeParse(data);
  if (result.success) return { values: result.data };
  const issues = result.error.issues.map((issue) => ({
    path: issue.path.map(String),
    message: (issue.code === 'invalid_key' ? issue.issues[0] : undefined)?.message ?? issue.message,
  }));
  return { issues };
}

function duration(inMs: z.ZodType) {
  const { minimum = 0, maximum = Number.MAX_SAFE_INTEGER } = jsonSchemaOf(inMs);
  const error = `must be a duration with its unit, such as 30s, 10m or 2h, from ${formatDuration(minimum)} to ${formatDuration(maximum)}`;
  return z
    .string()
    .meta({ pattern: '^(\\d+(\\.\\d+)?(ms|s|m|h|d))+$' })
    .transform((text) => parseDuration(text.replaceAll(' ', '')))
    .refine((ms) => ms !== undefined && inMs.safeParse(ms).success, error);
}

function writeDuration(ms: number): string {
  const short = formatDuration(ms);
  return parseDuration(short) === ms ? short : `${ms}ms`;
}

/** A request wraps a list in `values` where it must tell an empty one from none. A file need not. */
function plain(schema: z.ZodType): z.ZodType {
  const inner = (schema instanceof z.ZodOptional ? schema.unwrap() : schema) as z.ZodType;
  const wrapper = inner instanceof z.ZodPipe && inner.in instanceof z.ZodObject ? inner.in : undefined;
  return (wrapper?.shape.values as z.ZodType | undefined) ?? inner;
}

/**
 * Derives a file's keys from the schema of a request, so that a new setting is in the file without another edit.
 * A key is the setting's name unless `keys` has another. One that ends in `Ms` loses that, and is a duration.
 */
export function fileFields<Change extends object>(
  shape: Record<string, z.ZodType>,
  keys: Partial<Record<keyof Change, string>> = {},
) {
  const fields = Object.entries(shape).map(([name, schema]) => {
    const isDuration = name.endsWith('Ms');
    const key = keys[name as keyof Change] ?? name.replace(/Ms$/, '');
    return {
      name,
      key,
      isDuration,
      schema: (isDuration ? duration(plain(schema)) : plain(schema)).optional(),
    };
  });
  const rename = (values: object, from: 'name' | 'key', to: 'name' | 'key') =>
    fields.flatMap((field) => {
      const value = (values as Mapping)[field[from]];
      return value === undefined ? [] : [{ ...field, as: field[to], value }];
    });

  return {
    shape: Object.fromEntries(fields.map(({ key, schema }) => [key, schema])),
    keyOf: (name: string) => fields.find((field) => field.name === name)?.key ?? name,
    /** From what `shape` has parsed. */
    toChange: (parsed: Mapping) =>
      Object.fromEntries(rename(parsed, 'key', 'name').map(({ as, value }) => [as, value])) as Change,
    /** In the order of the schema. */
    toFile: (values: object): Mapping =>
      Object.fromEntries(
        rename(values, 'name', 'key').map(({ as, value, isDuration }) => [
          as,
          isDuration ? writeDuration(value as number) : value,
        ]),
      ),
  };
}
