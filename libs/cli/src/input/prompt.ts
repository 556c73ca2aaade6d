import { wrap } from '../output/layout';
import { plain } from '../output/text';

/** The person pressed Ctrl-C or Escape at a question. */
export class Cancelled extends Error {
  constructor(message = 'Cancelled.') {
    super(message);
  }
}

export interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

const output = process.stderr;
const MARGIN = 4;

export function canAsk(): boolean {
  return process.stdin.isTTY && !process.stdin.readableEnded && output.isTTY;
}

function library() {
  // A terminal that has not been told its size reports 0, and would get one letter a line.
  if (output.isTTY && !output.columns) Object.assign(output, { columns: 80, rows: 24 });
  return import('@clack/prompts');
}

function answered<Value>(answer: Value | symbol): Value {
  if (typeof answer === 'symbol') throw new Cancelled();
  return answer;
}

/** Reads one line, which starts as `initial`. */
export async function ask(message: string, { initial = '', mayBeEmpty = false } = {}): Promise<string> {
  const validate = (typed = '') => (mayBeEmpty || typed.trim() ? undefined : 'This needs an answer.');
  const { text } = await library();
  return answered<string>(
    await text({ output, message: plain(message), initialValue: initial, validate }),
  ).trim();
}

export async function askSecret(message: string): Promise<string> {
  const { password } = await library();
  return answered<string | undefined>(await password({ output, message })) ?? '';
}

export async function confirm(message: string, initialValue = false): Promise<boolean> {
  return answered<boolean>(
    await (await library()).confirm({ output, message: plain(message), initialValue }),
  );
}

/** The first choice is the default. */
export async function choose<Value extends string>(
  message: string,
  options: Choice<Value>[],
): Promise<Value> {
  const { select } = await library();
  return answered<string>(await select<string>({ output, message: plain(message), options })) as Value;
}

export async function chooseSome<Value extends string>(
  message: string,
  options: Choice<Value>[],
  initialValues: Value[],
): Promise<Value[]> {
  const { multiselect } = await library();
  const question = { output, message: plain(message), options, initialValues, required: false };
  return answered<string[]>(await multiselect<string>(question)) as Value[];
}

/** Prints between questions, in their style. The text may have colours, so what others wrote must be plain already. */
export async function tell(kind: 'intro' | 'success' | 'info' | 'warn' | 'error' | 'outro', text: string) {
  const { intro, outro, log } = await library();
  ({ ...log, intro, outro })[kind](wrap(text, output.columns - MARGIN), { output });
}
