const KEPT_LINES = 500;
const LONGEST_LINE = 500;

const INNOCENT = [
  /^\W{0,20}(PASS(ED)?|ok|OK|SKIP(PED)?|[✓✔√]|Subtest:|=== RUN)(\s|:|$)|^\s*[✓✔√▶]/,
  /(\b(ok|OK|PASS(ED)?|passed|done)|\[ *\d+%\])$/,
  /^(?!.*\berror\b).*\b(warn(ing)?|\w*Warning|deprecated)\b/i,
  /\| +[\d.]+%? +\||\s\d+(\.\d+)?%(\s|$)/, // Coverage
  /^(\++|>|\$) /, // An echoed command
];
const ALARMING = /fail|error|fatal|exception|\bnot ok\b|[✗✖✕×]/i;
/** What came before one of these was a test runner's, and passed. */
const ALL_PASSED =
  /^([#ℹ] fail 0$|\s*Tests:? +(?!.*failed).*\d+ passed|=* ?\d+ passed(?!.*(failed|error)).* in [\d.]+s|test result: ok\.|ok {2}\t|\[INFO\] BUILD SUCCESS)/;

/** Keeps the first and the last lines that it is given. */
export function keptLines(most: number) {
  let [head, tail] = [[] as string[], [] as string[]];
  return {
    add(line: string): void {
      if (head.length < most) head.push(line);
      else if (tail.push(line) > 2 * most) tail = tail.slice(-most);
    },
    clear: () => void ([head, tail] = [[], []]),
    text: () => [...head, ...tail.slice(-most)].join('\n'),
  };
}

/** For the output of no known tool: the lines that tell of a failure, and the others that are not plainly innocent. */
export function plainOutput() {
  const [alarming, others] = [keptLines(KEPT_LINES), keptLines(KEPT_LINES)];
  let isInWarning = false;
  return {
    read(whole: string): void {
      const line = whole.slice(0, LONGEST_LINE);
      if (ALL_PASSED.test(line)) for (const lines of [alarming, others]) lines.clear();
      if (line === '' || (isInWarning && /^\s/.test(line))) return;
      const innocence = INNOCENT.findIndex((pattern) => pattern.test(line));
      isInWarning = innocence === 2;
      if (innocence === -1 || /^\W{0,20}(FAIL|ERROR|error|not ok)\b/.test(line))
        (ALARMING.test(line) ? alarming : others).add(line);
    },
    passages: () => [alarming.text(), others.text()],
  };
}
