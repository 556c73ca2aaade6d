const LONGEST_LINE = 2000;
/** Up to this much is only kept, so that a gate which passes has cost nothing. */
const HELD = 256 * 1024;
const MOST_READ = 32 * 1024 * 1024;
const MOST_LINES = 300_000;
// eslint-disable-next-line no-control-regex -- Colours, links and the like.
const ESCAPES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()]?[0-~])|[^\P{Cc}\t\r]|\uFEFF/gu;

/** Cuts output into lines as a terminal would show them. Of a huge output it reads the start and the end. */
export function lineSplitter(onLine: (line: string) => void) {
  let held = '';
  let [characters, lines] = [0, 0];
  let hasGap = false;

  function emit(raw: string): void {
    const line = raw
      .slice(0, 4 * LONGEST_LINE)
      .replace(ESCAPES, '')
      .trimEnd();
    onLine(line.slice(line.lastIndexOf('\r') + 1).slice(0, LONGEST_LINE));
  }

  return {
    write(text: string): void {
      held += text;
      if (characters > MOST_READ || lines > MOST_LINES) {
        if (held.length > 4 * HELD) [held, hasGap] = [held.slice(-HELD), true];
      } else if (held.length > HELD) {
        const parts = held.split('\n');
        characters += held.length;
        lines += parts.length;
        held = (parts.pop() ?? '').slice(0, 4 * LONGEST_LINE);
        parts.forEach(emit);
      }
    },
    /** Returns whether a part was left out. */
    end(): boolean {
      const isCut = hasGap || held.length > 2 * HELD;
      // The empty lines end whatever a reader is in the middle of.
      `${isCut ? held.slice(-HELD) : held}\n\n`.split('\n').forEach(emit);
      return isCut;
    },
  };
}
