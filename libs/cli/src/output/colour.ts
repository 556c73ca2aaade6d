import { styleText } from 'node:util';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const statesOf = {
  green: ['merged', 'landed', 'done', 'passed', 'completed', 'ok'],
  cyan: ['in_progress', 'working', 'testing', 'merging', 'running', 'active'],
  yellow: ['deferred', 'awaiting_approval', 'awaiting_push', 'paused', 'postponed', 'stopping', 'waiting'],
  red: ['refused', 'conflict', 'test_failed', 'failed', 'rejected', 'exhausted'],
  dim: ['cancelled', 'blocked', 'draft', 'disabled', 'skipped'],
};
const stateStyles = new Map(
  Object.entries(statesOf).flatMap(([style, states]) => states.map((state) => [state, style as Style])),
);

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return isTerminal(stream) && !process.env.NO_COLOR
    ? styleText(style, text, { validateStream: false })
    : text;
}

export function paintState(state: string, stream?: NodeJS.WriteStream): string {
  const style = stateStyles.get(state);
  return style ? paint(style, state, stream) : state;
}
