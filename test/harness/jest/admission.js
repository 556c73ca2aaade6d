import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const ALWAYS_ALLOWED = availableParallelism() + 1;
const SAMPLE_MS = 3000;
/** Another file starts when this share of the CPUs' time was idle during a sample. */
const IDLE_SHARE = 0.2;

function sample() {
  const times = cpus().map((cpu) => cpu.times);
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  return { at: Date.now(), idle: sum(times.map(({ idle }) => idle)), all: sum(times.flatMap(Object.values)) };
}

/**
 * Holds a file back while the CPUs are busy. Some files mostly wait and others mostly compute, so any fixed
 * number of workers is too few at one time and too many at another. Jest awaits a reporter before it starts a file.
 */
export default class Admission {
  #running = 0;
  #line = Promise.resolve();

  onTestFileStart() {
    return (this.#line = this.#line.then(() => this.#admit()));
  }

  onTestFileResult() {
    this.#running--;
  }

  async #admit() {
    for (let before = sample(); this.#running >= ALWAYS_ALLOWED; await sleep(100)) {
      if (Date.now() - before.at < SAMPLE_MS) continue;
      const now = sample();
      if (now.idle - before.idle > IDLE_SHARE * (now.all - before.all)) break;
      before = now;
    }
    this.#running++;
  }
}
