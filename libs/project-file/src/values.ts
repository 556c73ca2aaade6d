import { Document, visit } from 'yaml';

export type Mapping = Record<string, unknown>;
export type Path = string[];

/** A fault in a file's data. */
export interface Issue {
  path: Path;
  /** The rest of a sentence that starts with the key. */
  message: string;
}

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `constructor` is a valid name for an agent. */
export function valueAt(mapping: Mapping, key: string): unknown {
  return Object.hasOwn(mapping, key) ? mapping[key] : undefined;
}

/** A path as people read it, such as `playbooks."Nightly lint".content`. */
export function keyOf(path: Path): string {
  return path.map((step) => (/^[\w-]+$/.test(step) ? step : JSON.stringify(step.slice(0, 100)))).join('.');
}

/** Readers of YAML 1.1, for which `on` and `no` are no text, get the same values from it. */
export function writeYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Scalar(_, scalar) {
      // Without quotes, it would be taken for a slip.
      if (typeof scalar.value === 'string' && /^[^\n]*\u00a0[^\n]*$/.test(scalar.value))
        scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0 });
}
