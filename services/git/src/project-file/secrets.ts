// No setting is meant for a secret, but a command, a prompt, a playbook or an option can hold one all the same.
import { isMapping, type Issue, type Path } from '@steward/project-file';
import { isCredential, maskCredentials, type Finder } from '@steward/secret-scan';

export const MARK = '<secret-left-out>';

export type Mask = (value: unknown, path: Path) => unknown;

function mapTexts(value: unknown, path: Path, change: (text: string, path: Path) => string): unknown {
  if (typeof value === 'string') return change(value, path);
  if (Array.isArray(value))
    return value.map((item, index) => mapTexts(item, [...path, String(index)], change));
  if (!isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapTexts(item, [...path, key], change)]),
  );
}

/** `finder` knows the project's own secrets, and those with a known shape. */
export function masking(finder: Finder, onMasked?: (path: Path) => void): Mask {
  return (value, start) =>
    mapTexts(value, start, (text, path) => {
      const isWhole = path.at(-2) === 'options' && isCredential(path.at(-1) ?? '', text);
      const masked = isWhole ? MARK : maskCredentials(finder.mask(text, undefined, MARK), MARK);
      if (masked !== text) onMasked?.(path);
      return masked;
    });
}

/** A value that is just as it was exported stands for the one that the project has. */
export function restoreSecrets(
  file: unknown,
  current: unknown,
  mask: Mask,
): { data: unknown; issues: Issue[] } {
  const known = new Map<string, string>();
  mapTexts(current, [], (text, path) => (known.set(JSON.stringify(path), text), text));
  const issues: Issue[] = [];
  const data = mapTexts(file, [], (text, path) => {
    if (!text.includes(MARK)) return text;
    const original = known.get(JSON.stringify(path));
    if (original !== undefined && mask(original, path) === text) return original;
    issues.push({
      path,
      message: `has ${MARK}, where the export left out a secret. Store that with "steward secret set", and write its variable here.`,
    });
    return text;
  });
  return { data, issues };
}
