import { InvalidInputError } from '@steward/api';
import {
  Composer,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type CST,
  type ParsedNode,
} from 'yaml';
import { paced } from '../pace';

const DEEPEST = 20;
const LONGEST_PIECE = 2 ** 20;
const PIECE = 50_000;
const SHAPE = 'the file must be a list of memories, alone or under "memories:"';

/** A YAML text that holds one list, which is read a piece at a time: the library needs a second a megabyte. */
export class YamlList {
  readonly #lines = new LineCounter();

  constructor(readonly text: string) {}

  lineOf(offset: number): number {
    return this.#lines.linePos(offset).line;
  }

  fault(offset: number, problem: string): InvalidInputError {
    return new InvalidInputError(`line ${this.lineOf(offset)}: ${problem}`, { field: 'yaml' });
  }

  /** The list's items. Every scalar is text, so `title: 1.10` and `content: no` are read as written. */
  async *items(): AsyncGenerator<ParsedNode> {
    const parser = new Parser(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    const tokens: CST.Token[] = [];
    let cut = 0;
    for await (const lexemes of paced(inRuns(new Lexer().lex(this.text)))) {
      for (const lexeme of lexemes) {
        tokens.push(...parser.next(lexeme));
        if (parser.stack.length > DEEPEST) throw this.fault(parser.offset, 'this is nested too deeply');
      }
      if (parser.offset - cut < PIECE) continue;
      if (parser.offset - cut > LONGEST_PIECE) {
        const problem =
          'over 1 MiB has passed without a new item. Start each memory with "- " on a new line.';
        throw this.fault(parser.offset, problem);
      }
      // The parser still looks back at the last two items, to place comments.
      const list = parser.stack.slice(1, 3).find((token) => token.type === 'block-seq');
      if (!list || list.items.length <= 2) continue;
      const items = list.items.splice(0, list.items.length - 2);
      const offset = items[0]?.start[0]?.offset ?? list.offset;
      yield* this.#compose([{ type: 'document', offset, start: [], value: { ...list, offset, items } }]);
      cut = parser.offset;
    }
    yield* this.#compose([...tokens, ...parser.end()]);
  }

  *#compose(tokens: CST.Token[]): Generator<ParsedNode> {
    for (const { errors, contents } of new Composer({ schema: 'failsafe' }).compose(tokens, true)) {
      const [error] = errors;
      if (error) throw this.fault(error.pos[0], `this is not valid YAML. ${error.message}`);
      let list = contents;
      if (isMap(list)) {
        const stray = list.items.find(({ key }) => !isScalar(key) || key.value !== 'memories');
        if (stray) throw this.fault(stray.key.range[0], SHAPE);
        list = list.items[0]?.value ?? null;
      }
      if (isSeq(list)) yield* list.items;
      else if (list && !(isScalar(list) && !list.value)) throw this.fault(list.range[0], SHAPE);
    }
  }
}

function* inRuns(lexemes: Iterable<string>): Generator<string[]> {
  let run: string[] = [];
  let length = 0;
  for (const lexeme of lexemes) {
    run.push(lexeme);
    if ((length += lexeme.length) < 2000) continue;
    yield run;
    [run, length] = [[], 0];
  }
  yield run;
}
