const NAMES = ['subject', 'body', 'title', 'id'] as const;
const placeholder = /\{(\w+)\}/g;

export type TemplateValues = Record<(typeof NAMES)[number], string>;

const isName = (name: string): name is keyof TemplateValues => NAMES.some((known) => known === name);

/** What is wrong with a commit template, if anything is. */
export function templateProblem(template: string): string | undefined {
  const unknown = [...template.matchAll(placeholder)].find(([, name = '']) => !isName(name));
  if (unknown) return `has ${unknown[0]}, which is none of ${NAMES.map((name) => `{${name}}`).join(', ')}`;
  if (template.includes('\\n'))
    return "has a backslash and an n where a line break was probably meant. In a shell, write it as $'...\\n...'";
  if (/^\s*\{body\}[ \t]*(\r?\n|$)/.test(template))
    return 'must begin with a subject, since {body} may be empty';
  return undefined;
}

/** The values stay text: braces in them are not filled in. An empty one leaves no run of blank lines. */
export function fillTemplate(template: string, values: TemplateValues): string {
  const fill = (text: string) =>
    text.replace(placeholder, (whole, name: string) => (isName(name) ? values[name] : whole));
  return template
    .replaceAll('\r\n', '\n')
    .split('\n\n')
    .map(fill)
    .filter((paragraph) => paragraph.trim() !== '')
    .join('\n\n');
}
