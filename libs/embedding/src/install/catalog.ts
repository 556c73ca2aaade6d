export interface HubFile {
  path: string;
  bytes: number;
  sha256: string;
}

export interface HubModel {
  repository: string;
  revision: string;
  files: HubFile[];
}

export interface NpmPackage {
  name: string;
  version: string;
  bytes: number;
  /** Of its tarball, in base64. */
  sha512: string;
}

/** The distances that guidance, similar tasks and the auditor go by were measured with this model. */
export const defaultModel: HubModel = {
  repository: 'sentence-transformers/all-MiniLM-L12-v2',
  revision: 'a50ef00143b4d5391434df20ae11632588ac25be',
  files: [
    {
      path: 'config.json',
      bytes: 615,
      sha256: 'bc451f333af67312ba0de5018ef1c9ba663cb18549443e568f0bd35262dc1c48',
    },
    {
      path: '1_Pooling/config.json',
      bytes: 190,
      sha256: '4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23',
    },
    {
      path: 'tokenizer_config.json',
      bytes: 352,
      sha256: 'fba7637034542f691ef4b1ad735d664971e8d9723012a1973d4ee985742e8e72',
    },
    {
      path: 'tokenizer.json',
      bytes: 466_247,
      sha256: 'be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037',
    },
    {
      path: 'model.safetensors',
      bytes: 133_466_304,
      sha256: 'd2d541e5f101695ae495eacd867a8d025ecfe8f9674fb23aa6cf93cdb60a5542',
    },
  ],
};

export const runtimePackages: NpmPackage[] = [
  {
    name: '@huggingface/tokenizers',
    version: '0.2.0',
    bytes: 87_011,
    sha512: 'LidMHe1FpcSYH4vcSjXooda34pC0M8m1gmDOv7SQi6Iv+ib1zX7J3sHBCC9/3FPCkn2k1b55FneVqMRxrr99pg==',
  },
  {
    name: 'onnxruntime-common',
    version: '1.31.1',
    bytes: 72_322,
    sha512: 'F+nnYNiQtmNJ95V6R/isBJqiVpdANCrsMEg1OaF+Bkbl3GAtzWLR7Ng17Ld0QtYtYJyotOHPJzOQn1Y6PLZjpg==',
  },
  {
    name: 'onnxruntime-node',
    version: '1.31.1',
    bytes: 115_391_311,
    sha512: 'ijnSghbDHVWaQ2nDPmVccPlCHI8kH1Mx1aJ4a/qzRP16bBcVs4E3EqZQKZCkhWnbqN1tuQWxagimFtDpbPYYQw==',
  },
];

export const platform = `${process.platform}/${process.arch}`;
export const platforms = ['linux/x64', 'linux/arm64', 'darwin/arm64'];

/** It changes with the packages, so that two versions of Steward can share a cache. */
export const runtimeName = `runtime-1.31.1-${process.platform}-${process.arch}`;
