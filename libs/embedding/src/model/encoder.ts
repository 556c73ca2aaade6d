import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Embedding, Installation } from '../contract';
import { quantize } from '../vectors';
import { bertGraph, type BertConfig } from './bert';
import { isFamiliar, spellOut } from './text';
import { Weights } from './weights';

interface Runtime {
  Tensor: new (type: string, data: Float32Array | Int32Array, shape: number[]) => object;
  InferenceSession: {
    create(
      model: Uint8Array,
      options: object,
    ): Promise<{ run(inputs: object): Promise<Record<string, { data: Float32Array }>> }>;
  };
}

interface Tokenizers {
  Tokenizer: new (
    tokenizer: unknown,
    config: unknown,
  ) => { encode(text: string): { ids: number[]; tokens: string[] } };
}

const MOST_TOKENS = 256;
/** Larger batches are no faster, and the runtime keeps the memory that they take. */
const BATCH_TOKENS = 256;

/** Loads a sentence-transformers model of the BERT kind. Its calls block the thread. */
export async function loadEncoder({ modelFolder, runtimeFolder }: Installation) {
  const read = (name: string): unknown => JSON.parse(readFileSync(join(modelFolder, name), 'utf8'));
  const config = read('config.json') as BertConfig;
  if (config.model_type !== 'bert' || config.hidden_act !== 'gelu')
    throw new Error(`${modelFolder} must hold a BERT model, and not ${config.model_type}`);
  const pooling = read('1_Pooling/config.json') as { pooling_mode_cls_token?: boolean };

  const load = createRequire(join(runtimeFolder, 'index.js'));
  const { InferenceSession, Tensor } = load('onnxruntime-node') as Runtime;
  const { Tokenizer } = load('@huggingface/tokenizers') as Tokenizers;
  const tokenizer = new Tokenizer(read('tokenizer.json'), read('tokenizer_config.json'));
  const weights = new Weights(join(modelFolder, 'model.safetensors'));
  const session = await InferenceSession.create(bertGraph(config, weights), {
    intraOpNumThreads: 1,
    graphOptimizationLevel: 'disabled',
    enableMemPattern: false,
    logSeverityLevel: 3,
  });

  const width = config.hidden_size;
  const mostTokens = Math.min(MOST_TOKENS, config.max_position_embeddings);
  const firstSentence = weights.values('embeddings.token_type_embeddings.weight');
  const places = weights
    .values('embeddings.position_embeddings.weight', new Float32Array(mostTokens * width))
    .map((value, n) => value + (firstSentence[n % width] ?? 0));

  async function run(texts: number[][]): Promise<Int8Array[]> {
    const longest = Math.max(...texts.map(({ length }) => length));
    const shape = [texts.length, longest, width];
    const words = new Float32Array(texts.length * longest * width);
    const positions = new Float32Array(words.length);
    for (const [n, ids] of texts.entries()) {
      positions.set(places.subarray(0, longest * width), n * longest * width);
      for (const [place, id] of ids.entries()) {
        const at = (n * longest + place) * width;
        weights.values('embeddings.word_embeddings.weight', words.subarray(at, at + width), id * width);
      }
    }
    const lengths = Int32Array.from(texts, ({ length }) => length);
    const [output] = Object.values(
      await session.run({
        words: new Tensor('float32', words, shape),
        positions: new Tensor('float32', positions, shape),
        lengths: new Tensor('int32', lengths, [texts.length]),
      }),
    );
    const states = output?.data ?? new Float32Array();
    return texts.map(({ length }, n) => {
      const sum = new Float32Array(width);
      for (let place = 0; place < (pooling.pooling_mode_cls_token ? 1 : length); place++) {
        const at = (n * longest + place) * width;
        for (let k = 0; k < width; k++) sum[k] = (sum[k] ?? 0) + (states[at + k] ?? 0);
      }
      return quantize(sum);
    });
  }

  return async (texts: string[]): Promise<Embedding[]> => {
    const items = texts.map((text) => {
      const { ids, tokens } = tokenizer.encode(spellOut(text));
      // The last token marks the end.
      const kept = ids.length > mostTokens ? ids.toSpliced(mostTokens - 1, ids.length - mostTokens) : ids;
      const embedding: Embedding = { vector: new Int8Array(), isFamiliar: isFamiliar(text, tokens) };
      return { ids: kept, embedding };
    });
    // Texts of one length go together, since each is padded to its batch's longest.
    const waiting = items.toSorted((a, b) => b.ids.length - a.ids.length);
    while (waiting[0]) {
      const { length } = waiting[0].ids;
      const fitting = waiting.slice(0, BATCH_TOKENS / length).filter(({ ids }) => ids.length >= 0.8 * length);
      const batch = waiting.splice(0, fitting.length);
      const vectors = await run(batch.map(({ ids }) => ids));
      for (const [n, { embedding }] of batch.entries()) embedding.vector = vectors[n] ?? embedding.vector;
    }
    return items.map(({ embedding }) => embedding);
  };
}
