export interface Progress {
  bytes: number;
  totalBytes: number;
}

export interface Installation {
  name: string;
  /** Whether it is the model that Steward's distances were measured with. */
  isDefault: boolean;
  modelFolder: string;
  runtimeFolder: string;
}

export interface Embedding {
  /** One signed byte a dimension. */
  vector: Int8Array;
  /** Whether the model knows most of the text's words. Texts in a language that it lacks all look alike to it. */
  isFamiliar: boolean;
}

/** What the model's process is started for. Without a `folder`, the default model is kept in the cache. */
export type Job =
  { kind: 'install' | 'serve'; folder?: string } | { kind: 'background'; installation: Installation };

export type Report =
  | ({ kind: 'progress' } & Progress)
  | { kind: 'ready'; installation: Installation }
  | { kind: 'failed'; problem: string }
  /** Answers the oldest list of texts that has had no answer. */
  | { kind: 'embedded'; embeddings: Embedding[] };
