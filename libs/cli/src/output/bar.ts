const WIDTH = 24;

/** `share` is from 0 to 1. */
export function progressBar(share: number): string {
  return `[${'#'.repeat(Math.floor(WIDTH * share)).padEnd(WIDTH, '-')}]`;
}
