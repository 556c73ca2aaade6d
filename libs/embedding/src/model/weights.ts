import { openSync, readSync } from 'node:fs';

interface Stored {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const LONGEST_HEADER = 2 ** 24;

/** A safetensors file. It is read as needed, so the table of words, a third of it, takes no memory. */
export class Weights {
  readonly #file: number;
  readonly #start: number;
  readonly #tensors: Record<string, Stored | undefined>;

  constructor(private readonly path: string) {
    this.#file = openSync(path, 'r');
    const length = Number(this.#read(Buffer.alloc(8), 0).readBigUInt64LE());
    if (length > LONGEST_HEADER) throw new Error(`${path} is not a safetensors file`);
    this.#tensors = JSON.parse(this.#read(Buffer.alloc(length), 8).toString()) as Record<string, Stored>;
    this.#start = 8 + length;
  }

  shapeOf(name: string): number[] {
    return this.#find(name).shape;
  }

  /** Fills `into` with a tensor's values, from the one at `from`. */
  values(name: string, into?: Float32Array, from = 0): Float32Array {
    const [start, end] = this.#find(name).data_offsets;
    return this.#read(into ?? new Float32Array((end - start) / 4), this.#start + start + 4 * from);
  }

  #find(name: string): Stored {
    const tensor = this.#tensors[name];
    if (!tensor) throw new Error(`${this.path} has no ${name}`);
    if (tensor.dtype !== 'F32')
      throw new Error(`${this.path} must have F32 weights, and not ${tensor.dtype}`);
    return tensor;
  }

  #read<View extends NodeJS.ArrayBufferView>(into: View, position: number): View {
    if (readSync(this.#file, into, 0, into.byteLength, position) < into.byteLength)
      throw new Error(`${this.path} is cut short`);
    return into;
  }
}
