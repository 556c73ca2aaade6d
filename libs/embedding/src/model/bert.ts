import { Graph } from './onnx';
import type { Weights } from './weights';

export interface BertConfig {
  model_type: string;
  hidden_act: string;
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  max_position_embeddings: number;
  layer_norm_eps: number;
}

/** Seven bits: with eight, the sums of pairs that AVX2 makes could overflow. */
const LARGEST_WEIGHT = 63;

/**
 * BERT's layers as an ONNX model with integer weights, made from the publisher's own file. It takes each token's
 * `words` and `positions` vectors and each text's `lengths`, and gives each token's vector.
 */
export function bertGraph(config: BertConfig, weights: Weights): Uint8Array {
  const graph = new Graph();
  const stored = (name: string) => graph.constant(weights.values(name));
  let floats = new Float32Array();

  function dense(input: string, name: string): string {
    const [outputs = 0, inputs = 0] = weights.shapeOf(`${name}.weight`);
    if (floats.length < outputs * inputs) floats = new Float32Array(outputs * inputs);
    weights.values(`${name}.weight`, floats.subarray(0, outputs * inputs));
    const { matrix, scales } = quantizeColumns(floats, outputs, inputs);
    const constants = [graph.constant(matrix, [inputs, outputs]), graph.constant(scales)];
    return graph.apply('DynamicQuantizeMatMul', [input, ...constants, '', stored(`${name}.bias`)]);
  }

  const addAndNormalize = (one: string, other: string, name: string) =>
    graph.apply('SkipLayerNormalization', [one, other, stored(`${name}.weight`), stored(`${name}.bias`)], {
      epsilon: { float: config.layer_norm_eps },
    });

  const [words, positions] = [graph.input('words', 'float32'), graph.input('positions', 'float32')];
  const lengths = graph.input('lengths', 'int32');
  let state = addAndNormalize(words, positions, 'embeddings.LayerNorm');
  for (let n = 0; n < config.num_hidden_layers; n++) {
    const layer = `encoder.layer.${n}`;
    const views = ['query', 'key', 'value'].map((view) => dense(state, `${layer}.attention.self.${view}`));
    const attended = graph.apply('MultiHeadAttention', [...views, '', lengths], {
      num_heads: config.num_attention_heads,
    });
    const mixed = dense(attended, `${layer}.attention.output.dense`);
    state = addAndNormalize(mixed, state, `${layer}.attention.output.LayerNorm`);
    const widened = graph.apply('Gelu', [dense(state, `${layer}.intermediate.dense`)]);
    state = addAndNormalize(dense(widened, `${layer}.output.dense`), state, `${layer}.output.LayerNorm`);
  }
  return graph.finish(state);
}

/** Turns each output's row of weights into a column of integers with a scale of its own. */
function quantizeColumns(rows: Float32Array, outputs: number, inputs: number) {
  const [matrix, scales] = [new Int8Array(inputs * outputs), new Float32Array(outputs)];
  for (let output = 0; output < outputs; output++) {
    const start = output * inputs;
    let largest = 1e-12;
    for (let n = 0; n < inputs; n++) {
      const size = Math.abs(rows[start + n] ?? 0);
      if (size > largest) largest = size;
    }
    const factor = LARGEST_WEIGHT / largest;
    scales[output] = 1 / factor;
    // This rounds several times faster than Math.round does.
    for (let n = 0; n < inputs; n++)
      matrix[n * outputs + output] = (((rows[start + n] ?? 0) * factor + 128.5) | 0) - 128;
  }
  return { matrix, scales };
}
