import { accessSync, constants, lstatSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

const words = (...groups: string[]) => groups.flatMap((group) => group.split(' '));

/** All that a sandbox shows of the machine, besides toolchains. Users' files and services' sockets lie elsewhere. */
export const SYSTEM = words(
  '/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /etc/resolv.conf /var/cache/fontconfig',
  '/snap /nix/store /gnu/store /run/current-system /home/linuxbrew/.linuxbrew',
  '/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Applications /private/var/select',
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

const IN_HOME = words(
  '.nvm .fnm .local/share/fnm .volta .bun/bin .deno/bin .asdf .local/share/mise .tool-versions .nix-profile',
  '.pyenv .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx',
  '.rbenv .rustup .cargo/bin .sdkman/candidates .local/share/claude',
);

const VARIABLES = words(
  'NVM_DIR FNM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RBENV_ROOT',
  'GOROOT RUSTUP_HOME DOTNET_ROOT JAVA_HOME MAVEN_HOME ANDROID_HOME PLAYWRIGHT_BROWSERS_PATH',
  'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE',
);

/** Where the programs that this environment names may be installed. Many of the paths will not exist. */
export function toolchains(env: NodeJS.ProcessEnv, home: string): string[] {
  const folders = [dirname(process.execPath), ...(env.PATH ?? '').split(delimiter)];
  // Never the whole parent of a `bin`: that of ~/.cargo/bin holds a login, and that of ~/.local/bin, keyrings.
  const libraries = folders
    .filter((folder) => basename(folder) === 'bin')
    .flatMap((folder) => ['lib', 'lib64', 'libexec', 'include'].map((name) => join(dirname(folder), name)));
  return [
    ...folders,
    ...libraries,
    ...IN_HOME.map((path) => join(home, path)),
    ...VARIABLES.map((name) => env[name] ?? ''),
  ].filter((path) => isAbsolute(path));
}
