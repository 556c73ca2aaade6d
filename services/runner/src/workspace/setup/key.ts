import { createHash } from 'node:crypto';
import type { TreeEntry } from '../checkout/contents';

export interface SetupSettings {
  setup: string;
  env: Record<string, string>;
  files: Record<string, Uint8Array>;
  sandbox?: boolean;
  /** A setup may pass without what it was refused. */
  allowHost?: string[];
}

// Entries of another format are never found, and make way for new ones.
const CACHE_FORMAT = 2;

const manifest = new RegExp(
  `(^|/)(${[
    /[^/]*[.-]lock(b|file|\.json|\.ya?ml|\.toml|\.hcl)?/,
    /package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|deno\.jsonc?|bunfig\.toml|\.(npm|yarn|nvm)rc(\.yml)?/,
    /(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml/,
    /go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|Gemfile|[^/]+\.gemspec|composer\.json|mix\.exs/,
    /pom\.xml|[^/]+\.gradle(\.kts)?|[^/]+\.versions\.toml|[^/]+\.[cf]sproj|Package\.(swift|resolved)|pubspec\.yaml/,
    /\.tool-versions|\.(node|python|ruby)-version|patches\/[^/]+/,
  ]
    .map(({ source }) => source)
    .join('|')})$`,
);

export function isManifest(path: string): boolean {
  return manifest.test(path);
}

/** Names a setup by its command, its environment, and the tree's lockfiles, manifests and submodules. */
export function setupKey(
  { setup, env, files, sandbox, allowHost = [] }: SetupSettings,
  tree: Map<string, TreeEntry>,
): string {
  const inputs = [...tree].filter(([path, { type }]) => type === 'commit' || isManifest(path));
  const copied = Object.entries(files).map(([path, content]) => [path, Buffer.from(content).toString('hex')]);
  const platform = [
    process.platform,
    process.arch,
    process.version,
    ...(sandbox ? ['sandbox', ...allowHost] : []),
  ];
  return createHash('sha256')
    .update(
      JSON.stringify([CACHE_FORMAT, setup, Object.entries(env).sort(), copied.sort(), inputs, platform]),
    )
    .digest('hex')
    .slice(0, 24);
}
