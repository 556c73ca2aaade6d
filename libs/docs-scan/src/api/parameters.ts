import type { Signature, Symbol as TsSymbol, Type } from 'typescript';
import type { Export } from './surface';
import { typescript } from './typescript';

/** The most arguments that it takes. */
export function arityOf({ signatures }: Export): number {
  const ts = typescript();
  const most = ({ declaration, parameters }: Signature) =>
    !declaration || ts.hasRestParameter(declaration) || /\barguments\b/.test(declaration.getText())
      ? Infinity
      : parameters.length;
  return signatures.length === 0 ? Infinity : Math.max(...signatures.map(most));
}

/** The properties that an object may have as this argument. Undefined if it may have any. */
export function optionsOf({ signatures, checker }: Export, index: number): Set<string> | undefined {
  const ts = typescript();
  const { Any, Unknown, Object: ObjectType, Intersection, Instantiable, NonPrimitive } = ts.TypeFlags;
  const extendsUnknown = (symbol: TsSymbol | undefined): boolean =>
    (symbol?.declarations ?? [])
      .flatMap((it) =>
        ts.isInterfaceDeclaration(it) || ts.isClassLike(it) ? (it.heritageClauses ?? []) : [],
      )
      .flatMap(({ types }) => types.map((base) => checker.getTypeAtLocation(base)))
      .some((base) => base.flags & Any || (base.getSymbol() !== symbol && extendsUnknown(base.getSymbol())));
  const isOpen = (type: Type): boolean =>
    (type.flags & (Any | Unknown | Instantiable | NonPrimitive)) !== 0 ||
    (type.isIntersection()
      ? type.types.some(isOpen)
      : (type.flags & ObjectType) !== 0 &&
        type.getProperties().length === 0 &&
        type.getCallSignatures().length === 0) ||
    ((type.flags & (ObjectType | Intersection)) !== 0 &&
      (type.getStringIndexType() !== undefined || extendsUnknown(type.getSymbol())));

  const names = new Set<string>();
  for (const { parameters, declaration } of signatures) {
    if (!declaration || ts.hasRestParameter(declaration)) return undefined;
    const parameter = parameters[index];
    const node = parameter?.valueDeclaration;
    if (!parameter || !node || !ts.isParameter(node)) continue;
    // With no declared type, only taking it apart says what it holds.
    const isTakenApart =
      ts.isObjectBindingPattern(node.name) && !node.name.elements.some((it) => it.dotDotDotToken);
    if (!node.type && !ts.getJSDocType(node) && !isTakenApart) return undefined;
    if (ts.isObjectBindingPattern(node.name))
      for (const it of node.name.elements) names.add((it.propertyName ?? it.name).getText());
    if (!node.type && isTakenApart && ts.getJSDocParameterTags(node).length === 0) continue;
    const type = checker.getTypeOfSymbol(parameter);
    const choices = type.isUnion() ? type.types : [type];
    if (choices.some((it) => isOpen(it) || checker.isArrayLikeType(it))) return undefined;
    for (const choice of choices.filter(({ flags }) => flags & (ObjectType | Intersection)))
      for (const { name } of choice.getProperties()) names.add(name);
  }
  return names.size > 0 ? names : undefined;
}

export function parametersOf(it: Export | undefined): string[] {
  return it?.signatures.flatMap(({ parameters }) => parameters.map(({ name }) => name)) ?? [];
}

/** Docs may name a parameter that is taken apart as they like, and may spell out one that the code shortens. */
export function hasLostParameter({ signatures }: Export, name: string, index: number): boolean {
  const ts = typescript();
  const stemOf = (text: string) => text.replace(/^_+/, '').slice(0, 3).toLowerCase();
  return signatures.every(({ declaration, parameters }) => {
    if (!declaration || ts.hasRestParameter(declaration)) return false;
    const own = parameters[index]?.name;
    return own === undefined || !(/^__\d+$/.test(own) || stemOf(own) === stemOf(name));
  });
}

/** As they are written in its longest signature. */
export function signatureOf({ name, signatures }: Export): string {
  const [longest] = [...signatures].sort((a, b) => b.parameters.length - a.parameters.length);
  return `${name}(${longest?.parameters.map((it) => (/^__\d+$/.test(it.name) ? '{…}' : it.name)).join(', ') ?? ''})`;
}
