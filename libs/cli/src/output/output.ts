import { toJson } from './json';
import { sanitize } from './text';

/** How one run of the program answers. */
export class Output {
  json = false;

  /** Prints the command's result. `render` is given a copy whose text cannot control the terminal. */
  print<T>(value: T, render: (value: T) => string): void {
    const text = this.json ? toJson(value) : render(sanitize(value));
    if (text) process.stdout.write(`${text}\n`);
  }

  /** Prints a list that comes in batches, and holds only one. As JSON it is one array. */
  async printBatches<T>(batches: AsyncIterable<T[]>, render: (batch: T[]) => string): Promise<void> {
    let opening = '[';
    for await (const batch of batches) {
      if (!this.json) this.print(batch, (items) => `${render(items)}\n`);
      else process.stdout.write(opening + toJson(batch).slice(1, -2));
      opening = ',';
    }
    if (this.json) process.stdout.write(opening === '[' ? '[]\n' : '\n]\n');
  }

  /** Makes the exit status 1: the command ran, and the answer is no. */
  answerNo(): void {
    process.exitCode = 1;
  }
}

export function handleClosedPipes(): void {
  // A reader that has seen enough, such as `head`, closes the pipe.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit();
    process.stderr.write(`error: cannot write the output: ${error.message}\n`);
    process.exit(1);
  });
  process.stderr.on('error', () => undefined);
}
