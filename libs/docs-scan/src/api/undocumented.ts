import { relative } from 'node:path';
import type { Declaration, JSDocParameterTag, Node, Signature } from 'typescript';
import type { Found } from '../report';
import { parametersOf } from './parameters';
import type { Suspicion } from './proof';
import { formerly, type Export } from './surface';
import { typescript } from './typescript';

/** For each name, the names in each page that shows it as code or in a heading. */
export type Mentions = Map<string, Set<string>[]>;

export const namesIn = (text: string): string[] => text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];

/** An export is documented by a doc comment, or by a page that names it. So is each of its parameters. */
export function checkDocumented(root: string, it: Export, mentions: Mentions): Found[] {
  const ts = typescript();
  const { symbol, declarations, checker } = it;
  const [first] = declarations;
  const tags = symbol.getJsDocTags(checker);
  const isHidden =
    tags.some((tag) => /^(internal|private|hidden|ignore|deprecated)$/.test(tag.name)) ||
    it.name.startsWith('_');
  if (!first || isHidden || ts.isSourceFile(first)) return [];
  const name = it.name === 'default' ? (ts.getNameOfDeclaration(first)?.getText() ?? it.name) : it.name;
  const finding = (node: Node, message: string): Found => ({
    kind: 'undocumented-api',
    ...placeOf(root, node),
    target: name,
    message,
  });

  const ours = ownSignatures(it);
  const comments = [symbol, ...ours].map((owner) =>
    ts.displayPartsToString(owner.getDocumentationComment(checker)),
  );
  const pages = mentions.get(name) ?? [];
  // A default export is given any name by those who import it, so pages cannot be searched for it.
  if (!comments.some(Boolean) && tags.length === 0 && pages.length === 0)
    return it.name === 'default'
      ? []
      : [finding(first, `${name} is exported, and has no doc comment, and no page names it.`)];

  const described = new Set(
    [...comments, ...tags.map((tag) => ts.displayPartsToString(tag.text))].flatMap(
      (text) => text.match(/(?<=`)[\w$]+(?=`)/g) ?? [],
    ),
  );
  const missing = new Set(
    ours
      .flatMap(undocumentedIn)
      .filter((parameter) => !described.has(parameter) && !pages.some((names) => names.has(parameter))),
  );
  return missing.size > 0
    ? [finding(first, `${name} has undocumented parameters: ${[...missing].join(', ')}.`)]
    : [];
}

/** The `@param` tags that name no parameter. */
export function checkComment(root: string, it: Export): Suspicion[] {
  return ownSignatures(it)
    .flatMap(staleTagsOf)
    .map((tag) => ({
      ...placeOf(root, tag),
      target: it.name,
      message: `The comment on ${it.name} describes the parameter ${tag.name.getText()}, which it does not have.`,
      heldIn: async (past) => parametersOf(await formerly(past, it)).includes(tag.name.getText()),
    }));
}

function placeOf(root: string, node: Node): Pick<Found, 'file' | 'line'> {
  const source = node.getSourceFile();
  return {
    file: relative(root, source.fileName),
    line: source.getLineAndCharacterOfPosition(node.getStart()).line + 1,
  };
}

function ownSignatures({ signatures, declarations }: Export): Signature[] {
  return signatures.filter(({ declaration }) =>
    declarations.some((it) => declaration && isInside(declaration, it)),
  );
}

function isInside(node: Node, { pos, end, parent }: Declaration): boolean {
  return (
    node.getSourceFile() === parent.getSourceFile() &&
    node.pos >= pos &&
    node.end <= Math.max(end, parent.kind === typescript().SyntaxKind.BinaryExpression ? parent.end : end)
  );
}

/** One that is taken apart has no name, and its type's own comments describe it. */
function undocumentedIn({ declaration }: Signature): string[] {
  const ts = typescript();
  if (!declaration || ts.isJSDocSignature(declaration)) return [];
  return declaration.parameters.flatMap((parameter) => {
    const isBare =
      ts.isIdentifier(parameter.name) &&
      ts.getJSDocCommentsAndTags(parameter).length === 0 &&
      ts.getJSDocParameterTags(parameter).length === 0;
    return isBare && !/^(_|this$)/.test(parameter.name.getText()) ? parameter.name.getText() : [];
  });
}

function staleTagsOf({ declaration }: Signature): JSDocParameterTag[] {
  const ts = typescript();
  if (!declaration || ts.isJSDocSignature(declaration) || /\barguments\b/.test(declaration.getText()))
    return [];
  const { parameters } = declaration;
  // A declaration file leaves out a private constructor's parameters.
  if (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) return [];
  if (parameters.some(({ name, dotDotDotToken }) => !ts.isIdentifier(name) || dotDotDotToken)) return [];
  const names = parameters.flatMap(({ name }) => [name.getText(), name.getText().replace(/^_+/, '')]);
  return ts
    .getJSDocTags(declaration)
    .filter(ts.isJSDocParameterTag)
    .filter(({ name }) => ts.isIdentifier(name) && name.text !== '' && !names.includes(name.text));
}
