import { accessSync, constants, existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

const words = (...groups: string[]) => groups.flatMap((group) => group.split(' '));

/** All that a sandbox shows of the machine, besides toolchains. Users' files and services' sockets lie elsewhere. */
export const SYSTEM = words(
  '/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /etc/resolv.conf /var/cache/fontconfig',
  '/snap /nix/store /gnu/store /run/current-system /home/linuxbrew/.linuxbrew',
  '/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Applications /private/var/select',
  '/Library/Preferences/com.apple.dt.Xcode.plist',
  '/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /private/var/db/timezone /private/var/db/dyld',
);

/** These can hold a login although everybody may read them. */
const SETTINGS_WITH_LOGINS = words(
  '/etc/steward /etc/gitconfig /etc/kubernetes /etc/rancher /etc/docker /opt/homebrew/etc/gitconfig',
);

let secrets: string[] | undefined;

/** The system's files that a sandbox hides. Those that only some users may read are looked for once. */
export function systemSecrets(): string[] {
  return (secrets ??= [...SETTINGS_WITH_LOGINS, ...restrictedIn('/etc/')]);
}

function restrictedIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    try {
      const stats = lstatSync(path);
      accessSync(path, constants.R_OK);
      if ((stats.mode & constants.S_IROTH) === 0) return stats.size > 0 ? path : [];
      return stats.isDirectory() ? restrictedIn(path) : [];
    } catch {
      // What this user cannot read, the sandbox cannot either.
      return [];
    }
  });
}

const IN_HOME = [
  ...words(
    '.nvm .fnm .volta .bun/bin .bun/install/global .deno/bin .asdf .tool-versions .nix-profile .config/yarn/global',
    '.pyenv .local/pipx .poetry .rbenv .rustup .cargo/bin .sdkman/candidates .local/share/claude',
  ),
  ...['pypoetry/venv', 'pipx/venvs', 'fnm'].map((name) => `Library/Application Support/${name}`),
];

/** Under ~/.local/share, or wherever XDG_DATA_HOME points. */
const IN_DATA = words('fnm mise uv/python uv/tools pipx pypoetry/venv');

/** What a toolchain needs beside its `bin`, by what only it has there. */
const BESIDE_BIN = {
  '.': words('lib lib64 libexec include pyvenv.cfg'),
  'pkg/tool': words('src pkg api go.env VERSION'),
  'lib/jrt-fs.jar': words('conf jmods release'),
  'bin/m2.conf': words('boot conf'),
};

const VARIABLES = words(
  'NVM_DIR FNM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RBENV_ROOT',
  'GOROOT RUSTUP_HOME DOTNET_ROOT JAVA_HOME MAVEN_HOME ANDROID_HOME PLAYWRIGHT_BROWSERS_PATH',
  'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE npm_config_cafile NPM_CONFIG_CAFILE',
);

/** Where the programs that this environment names may be installed. Many of the paths will not exist. */
export function toolchains(env: NodeJS.ProcessEnv, home: string): string[] {
  const folders = [dirname(process.execPath), ...(env.PATH ?? '').split(delimiter)];
  // Never the whole parent of a `bin`: that of ~/.cargo/bin holds a login, and that of ~/.local/bin, keyrings.
  const libraries = folders
    .filter((folder) => basename(folder) === 'bin')
    .map(dirname)
    .flatMap((parent) =>
      Object.entries(BESIDE_BIN).flatMap(([sign, names]) =>
        existsSync(join(parent, sign)) ? names.map((name) => join(parent, name)) : [],
      ),
    );
  const packages = folders.filter((folder) => folder.endsWith('/node_modules/.bin')).map(dirname);
  const data = [join(home, '.local/share'), process.env.XDG_DATA_HOME ?? ''];
  return [
    ...folders,
    ...libraries,
    ...packages,
    ...data.flatMap((folder) => IN_DATA.map((path) => join(folder, path))),
    ...IN_HOME.map((path) => join(home, path)),
    ...VARIABLES.map((name) => env[name] ?? ''),
  ].filter((path) => isAbsolute(path));
}
