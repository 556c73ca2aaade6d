import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

/** A message's fields by their numbers in onnx.proto. */
type Fields = [field: number, value: number | string | Uint8Array | { float: number }][];

const types = { float32: 1, int8: 3, int32: 6 };
const FUSED = 'com.microsoft';

function message(fields: Fields): Uint8Array {
  const writer = new BinaryWriter();
  for (const [field, value] of fields) {
    if (typeof value === 'number') writer.tag(field, WireType.Varint).int64(value);
    else if (typeof value === 'string') writer.tag(field, WireType.LengthDelimited).string(value);
    else if ('float' in value) writer.tag(field, WireType.Bit32).float(value.float);
    else writer.tag(field, WireType.LengthDelimited).bytes(value);
  }
  return writer.finish();
}

/** Writes an ONNX model. Each method returns the name of the value that it adds. */
// prettier-ignore
export class Graph {
  readonly #fields: Fields = [[2, 'encoder']];

  input(name: string, type: keyof typeof types): string {
    this.#fields.push([11, valueInfo(name, type)]);
    return name;
  }

  constant(values: Float32Array | Int8Array, shape = [values.length]): string {
    const name = `v${this.#fields.length}`;
    const type = values instanceof Int8Array ? types.int8 : types.float32;
    const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.#fields.push([5, message([...shape.map((size): Fields[0] => [1, size]), [2, type], [8, name], [9, bytes]])]);
    return name;
  }

  /** One of ONNX Runtime's fused operators. An input that is left out is ''. */
  apply(operator: string, inputs: string[], attributes: Record<string, number | { float: number }> = {}): string {
    const name = `v${this.#fields.length}`;
    const written = Object.entries(attributes).map(([key, value]): Fields[0] => [
      5,
      message(typeof value === 'number' ? [[1, key], [3, value], [20, 2]] : [[1, key], [2, value], [20, 1]]),
    ]);
    const reads = inputs.map((input): Fields[0] => [1, input]);
    this.#fields.push([1, message([...reads, [2, name], [4, operator], ...written, [7, FUSED]])]);
    return name;
  }

  finish(output: string): Uint8Array {
    const graph = message([...this.#fields.splice(0), [12, valueInfo(output, 'float32')]]);
    return message([[1, 8], [7, graph], [8, message([[1, ''], [2, 17]])], [8, message([[1, FUSED], [2, 1]])]]);
  }
}

// prettier-ignore
function valueInfo(name: string, type: keyof typeof types): Uint8Array {
  return message([[1, name], [2, message([[1, message([[1, types[type]]])]])]]);
}
