export type { Embedding, Installation, Progress } from './contract';
export { installModel, ModelProcess } from './process';
export { quantize, VectorSet } from './vectors';
