import { decode } from '@steward/text';
import { assignments, ini, json, matches, options, toml, xml, yaml, type Format } from './formats';
import { hostsIn, withoutLogins } from './hosts';
import { HARMLESS_VARIABLE, REGISTRY_VARIABLE } from './variables';

interface Kind {
  /** How the file's path ends. */
  path: RegExp;
  format: Format;
  /** The settings whose values are registries' addresses. */
  registries?: RegExp;
  /** Further settings that can hold no login. */
  harmless?: RegExp;
  /** Harmless settings that name a file or a folder which the tool reads. */
  files?: RegExp;
}

const ALL = /^/;
const UV_INDEX = /(index\.url|(pip\.)?((extra-)?index-url|find-links)|python-install-mirror)/.source;
const MAVEN_REPOSITORY = /(repositories\.repository|pluginRepositories\.pluginRepository)/.source;
const pattern = (...alternatives: (RegExp | string)[]) =>
  new RegExp(`^(${alternatives.map((it) => (typeof it === 'string' ? it : it.source)).join('|')})$`);
const lockfile = (path: RegExp, address: RegExp): Kind => ({
  path,
  format: matches(address),
  registries: ALL,
});

const KINDS: Kind[] = [
  {
    path: /\.?npmrc|pnpm\/rc/,
    format: assignments,
    registries: pattern(/(@[^/]+:)?registry|disturl/),
    harmless: pattern(
      /ca(\[\])?|strict-ssl|replace-registry-host|omit-lockfile-registry-resolved|fetch-[\w-]+|maxsockets/,
      /fund|audit|update-notifier|legacy-peer-deps|engine-strict|ignore-scripts|before|min(imum)?-release-age/,
    ),
    files: pattern(/cafile|nodedir/),
  },
  {
    path: /\.yarnrc/,
    format: options,
    registries: pattern(/(@[^/]+:)?registry/),
    harmless: pattern(/strict-ssl|disable-self-update-check/),
    files: pattern(/cafile/),
  },
  {
    path: /\.yarnrc\.yml/,
    format: yaml,
    registries: pattern(/(npmScopes\..+\.)?npmRegistryServer/),
    harmless: pattern(/enable(StrictSsl|Telemetry|Scripts)|unsafeHttpWhitelist|npmMinimalAgeGate/),
    files: pattern(/(httpsC|c)aFilePath/),
  },
  { path: /pnpm-workspace\.yaml/, format: yaml, registries: pattern(/registry|registries\..+/) },
  {
    path: /\.?bunfig\.toml/,
    format: toml,
    registries: pattern(/install\.(registry|scopes\.[^.]+)(\.url)?/),
    files: pattern(/install\.cafile/),
  },
  { path: /corepack\/lastKnownGood\.json/, format: json, harmless: pattern(/npm|pnpm|yarn/) },
  lockfile(/package-lock\.json|npm-shrinkwrap\.json|yarn\.lock/, /\bresolved"?:? "(http[^"]+)/g),
  lockfile(/pnpm-lock\.yaml/, /\btarball: '?(http[^\s,'}]+)/g),
  lockfile(/bun\.lock/, /"(http[^"]+\.tgz)"/g),

  {
    path: /pip\.conf/,
    format: ini,
    registries: pattern(/(extra-)?index-url|find-links/),
    harmless: pattern(/trusted-host|timeout|retries|disable-pip-version-check|break-system-packages/),
    files: pattern(/cert/),
  },
  {
    path: /(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)/,
    format: options,
    registries: pattern(/-[if]|--((extra-)?index-url|find-links)/),
  },
  {
    path: /uv\.toml/,
    format: toml,
    registries: pattern(UV_INDEX),
    harmless: pattern(
      /index\.(name|default|explicit|format)|index-strategy|exclude-newer|python-(preference|downloads)/,
      /native-tls|system-certs|allow-insecure-host/,
    ),
  },
  {
    path: /pyproject\.toml/,
    format: toml,
    registries: pattern(`tool\\.uv\\.${UV_INDEX}`, /tool\.(poetry|pdm)\.source\.url/),
  },
  { path: /Pipfile/, format: toml, registries: pattern(/source\.url/) },
  lockfile(/uv\.lock/, /\b(?:registry|url) = "(http[^"]+)/g),
  lockfile(/poetry\.lock/, /^type = "(?:legacy|url)"\s+url = "(http[^"]+)/gm),

  {
    path: /go\/env|\.env(\.[^/]+)?/,
    format: assignments,
    registries: REGISTRY_VARIABLE,
    harmless: HARMLESS_VARIABLE,
  },

  {
    path: /\.cargo\/config(\.toml)?/,
    format: toml,
    registries: pattern(/source\..+\.registry|registries\..+\.index/),
    harmless: pattern(
      /source\..+\.replace-with|registries\..+\.protocol|registry\.default/,
      /http\.(check-revoke|multiplexing|timeout)|net\.retry|build\.jobs/,
    ),
    files: pattern(/http\.cainfo|source\..+\.(directory|local-registry)/),
  },
  // The lockfile names crates.io by its old index on GitHub, from which nothing is read.
  lockfile(/Cargo\.lock/, /^source = "(?:sparse|registry)\+(?!.*\/crates\.io-index")(http[^"]+)/gm),
  {
    path: /\.rustup\/settings\.toml/,
    format: toml,
    harmless: pattern(/version|default_toolchain|default_host_triple|profile/),
  },
  { path: /mise\/config\.toml/, format: toml, harmless: pattern(/tools\.[^.]+(\.version)?/) },

  {
    path: /pom\.xml/,
    format: xml,
    registries: pattern(`project\\.(profiles\\.profile\\.)?${MAVEN_REPOSITORY}\\.url`),
  },
  {
    path: /settings\.xml/,
    format: xml,
    registries: pattern(`settings\\.(mirrors\\.mirror|profiles\\.profile\\.${MAVEN_REPOSITORY})\\.url`),
    harmless: pattern(
      /settings\.(mirrors\.mirror\.(id|mirrorOf|layout|blocked)|activeProfiles\.activeProfile)/,
      /settings\.profiles\.profile\.(id|activation\.(activeByDefault|jdk))/,
      `settings\\.profiles\\.profile\\.${MAVEN_REPOSITORY}\\.(id|layout|(releases|snapshots)\\.\\w+)`,
    ),
  },
  lockfile(/(maven|gradle)-wrapper\.properties/, /^(?:distribution|wrapper)Url\s*=\s*(\S+)/gm),
  lockfile(/[^/]+\.gradle(\.kts)?/, /\bmaven\s*[({][^{}"']{0,80}["'](http[^"']+)/g),
  lockfile(/Gemfile/, /^\s*source\s*\(?["'](http[^"']+)/gm),
].map((kind) => ({ ...kind, path: new RegExp(`(^|/)(${kind.path.source})$`) }));

const kindOf = (path: string) => KINDS.find((kind) => kind.path.test(path));

export function isRegistryFile(path: string): boolean {
  return kindOf(path)?.registries !== undefined;
}

/** The hosts of the package registries that a file names. */
export function registriesInFile(path: string, content: Uint8Array): string[] {
  const values: string[] = [];
  rewrite(path, content, ({ registries }, key, value) => {
    if (registries?.test(key)) values.push(value);
    return undefined;
  });
  return hostsIn(values);
}

/** A tool's settings without any that could hold a login, and the files that those name, such as certificates. */
export function shareableSettings(path: string, content: Uint8Array): { text: string; files: string[] } {
  const files: string[] = [];
  const text = rewrite(path, content, (kind, key, value) => {
    const isKept = [kind.registries, kind.harmless, kind.files].some((keys) => keys?.test(key));
    // A sandbox lacks the variable, and some tools stop at that.
    if (!isKept || /\$\{(?!HOME\})/.test(value)) return undefined;
    if (kind.files?.test(key)) files.push(value.replace(/^["']|["']$/g, ''));
    return withoutLogins(value);
  });
  return { text, files };
}

function rewrite(
  path: string,
  content: Uint8Array,
  edit: (kind: Kind, key: string, value: string) => string | undefined,
): string {
  const kind = kindOf(path);
  try {
    return kind?.format(decode(content), (key, value) => edit(kind, key, value)) ?? '';
  } catch {
    // The tool cannot read such a file either. It allows no host, and a host that is refused is named.
    return '';
  }
}
