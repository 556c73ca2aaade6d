/** JSON in which an unset field is null. The control characters that JSON allows raw are escaped too. */
export function toJson(value: unknown, indent = 2): string {
  return JSON.stringify(value, (_, field: unknown) => field ?? null, indent).replace(
    /[\x7f-\x9f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}
