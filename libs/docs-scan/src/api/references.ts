import type { FullPage } from '../pages/page';
import { hasLostParameter, parametersOf, signatureOf } from './parameters';
import type { Suspicion } from './proof';
import { formerly, type Export, type Surface } from './surface';
import { traceOfExport, traceOfMember } from './traces';
import { namesIn } from './undocumented';

export interface Code {
  /** The entry points that people outside the repository can import. */
  surfaces: Surface[];
  exportsCalled: (name: string) => Export[];
  /** Whether the code still has this word, be it as a method, an option or a private name. */
  isWritten: (name: string) => boolean;
  /** Whether some page takes this name from a package that is not ours. */
  isForeign: (name: string) => boolean;
}

type Fault = Omit<Suspicion, 'file' | 'line'>;

/** Checks the names in a page's headings and inline code. */
export function checkNames(file: string, { spans, headings, fences }: FullPage, code: Code): Suspicion[] {
  const examples = fences.map((it) => it.code).join('\n');
  const declared = new Set(examples.match(/(?<=\b(?:const|let|var|function|class|interface|type) )[\w$]+/g));
  const titles = headings.map(({ line, text }) => ({ line, code: text.trim(), isHeading: true }));
  return [...spans.map((it) => ({ ...it, isHeading: false })), ...titles].flatMap(
    ({ line, code: text, isHeading }) => {
      const [, name, list] =
        (text.length < 300 && /^(?:new )?([A-Za-z_$][\w$]*)(?:\((.*)\))?(?: *(?::|=>|->) .*)?$/.exec(text)) ||
        [];
      if (name === undefined) return [];
      const [it, ...others] = code.exportsCalled(name);
      const isCode =
        list !== undefined || /[a-z][A-Z]|_/.test(name) || (!isHeading && /^[A-Z][a-z]/.test(name));
      if (it)
        return others.length === 0 && list
          ? checkCall(it, list).map((fault) => ({ file, line, ...fault }))
          : [];
      if (!isCode || name in globalThis || code.isWritten(name)) return [];
      const doubts = [
        code.isForeign(name) && 'the docs take it from another package',
        declared.has(name) && 'an example declares it',
        list === undefined && /^[A-Z][a-z]+$/.test(name) && "one plain word may be anyone's",
      ];
      return { file, line, ...checkGone(name, code), doubt: doubts.find((doubt) => doubt !== false) };
    },
  );
}

function checkGone(name: string, { surfaces }: Code): Fault {
  return {
    target: name,
    message: `${name} is not in the code.`,
    traces: [traceOfExport(name)],
    isProse: true,
    // An entry point that is gone as a whole may have become a package of its own.
    async heldIn(past) {
      for (const { origin } of surfaces.filter((it) => !it.mayHave(name))) {
        const { declarations = [] } = (await formerly(past, { name, origin })) ?? {};
        if (declarations.length > 0) return true;
      }
      return false;
    },
  };
}

/** In prose an argument may be a caller's own variable, so it counts only where a parameter had just that name. */
function checkCall(it: Export, list: string): Fault[] {
  if (it.signatures.length === 0 || !/^[\w$\s,?[\]]+$/.test(list)) return [];
  const nodes = [...it.declarations, ...it.signatures.flatMap(({ declaration }) => declaration ?? [])];
  const written = new Set(nodes.flatMap((node) => namesIn(node.getText())));
  return namesIn(list)
    .filter((name, index) => !written.has(name) && hasLostParameter(it, name, index))
    .filter((name) => !/^(true|false|null|undefined)$/.test(name))
    .map((name) => ({
      target: name,
      message: `${signatureOf(it)} has no parameter called ${name}.`,
      traces: [traceOfMember(name, it.name)],
      isProse: true,
      heldIn: async (past) => parametersOf(await formerly(past, it)).includes(name),
    }));
}
