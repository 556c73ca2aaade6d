import { join } from 'node:path';
import type { Mirror } from '../mirror/mirror';

export function storeOf({ directory }: Mirror): string {
  return join(directory, 'lfs');
}
