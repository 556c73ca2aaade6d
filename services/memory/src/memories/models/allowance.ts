/** A token bucket of characters, since the time that a model takes grows with them: about 0.1 ms for each. */
export class Allowance {
  #left: number;
  #at = performance.now();

  constructor(
    private readonly eachSecond: number,
    private readonly atOnce: number,
  ) {
    this.#left = atOnce;
  }

  spend(characters: number): boolean {
    const now = performance.now();
    this.#left = Math.min(this.atOnce, this.#left + ((now - this.#at) / 1000) * this.eachSecond);
    this.#at = now;
    if (characters > this.#left) return false;
    this.#left -= characters;
    return true;
  }
}
