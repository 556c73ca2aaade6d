import type { Trace } from '../history/exports';

const literal = (name: string) => name.replaceAll('$', '\\$');

/** It exports names that it does not spell out. */
export const EXPORT_ALL: Trace = { word: 'export', pattern: /^\s*export (type )?\*/ };

/** A declaration, or an item of a list of exports. */
export function traceOfExport(word: string): Trace {
  const name = `${literal(word)}(?![\\w$])`;
  const forms = [
    String.raw`\b(function\*?|class|const|let|var|interface|type|enum|namespace|as) ${name}`,
    String.raw`\bexports?\b[^(]*[{,.]\s*${name}`,
    String.raw`^\s*(async )?${name}\s*([,:(]|$)`,
    String.raw`\.${name} *=[^=]`,
  ];
  return { word, pattern: new RegExp(forms.join('|')) };
}

/** A parameter or an option, beside its function's name or on a line of its own. */
export function traceOfMember(word: string, owner: string): Trace {
  const name = `${literal(word)}(?![\\w$])`;
  const forms = [
    String.raw`\b${literal(owner)}\b.*[(,{;] *${name}`,
    String.raw`(^\s*|[{;] *)(readonly )?${name}\s*([?:,=]|$)`,
  ];
  return { word, pattern: new RegExp(forms.join('|')) };
}
