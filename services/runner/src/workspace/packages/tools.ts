/** A folder whose content lasts from one run to the next. */
export interface Cache {
  /** Its path in a sandbox's home. Never a folder that also holds the tool's settings or installed commands. */
  at: string;
  /** It is a lock file, which has to be shared as widely as what it guards. */
  isFile?: boolean;
  /** The tool cannot share it between sandboxes, so runs at the same time each get their own. */
  isExclusive?: boolean;
  /** The user's own downloads, which it gets links to: those this many levels down in that folder. */
  seed?: { from: string; depth?: number };
}

/** A file of the user's, which a sandbox gets without its logins. */
export interface SettingsFile {
  /** Its path in the sandbox's home. */
  at: string;
  /** Where the user may have it, if not at the same path. The first that exists counts. */
  from?: (string | undefined)[];
}

export interface Tool {
  caches?: Cache[];
  settings?: SettingsFile[];
  /** Files of Steward's own for the home. */
  files?: Record<string, string>;
  /** They take the place of the runner's, which may point anywhere. Here and in `files`, `~/` is the sandbox's home. */
  env?: Record<string, string | undefined>;
}

/** What a run installs for itself goes here, since the user's own folders of commands are read-only. */
export const INSTALLED = '.installed';

/** What a sandbox needs for each tool. `env` is the runner's, and `xdg` has the folders that it moves within the home. */
export function toolsFor(
  env: NodeJS.ProcessEnv,
  xdg: { config?: string; cache?: string },
): Record<string, Tool> {
  const isMac = process.platform === 'darwin';
  const config = xdg.config ?? '.config';
  const caches = xdg.cache ?? (isMac ? 'Library/Caches' : '.cache');
  const under = (folder: string | undefined, name: string) => (folder ? `${folder}/${name}` : undefined);
  const usersCache = env.XDG_CACHE_HOME ?? '~/.cache';
  const usersConfig = env.XDG_CONFIG_HOME ?? '~/.config';
  const usersData = env.XDG_DATA_HOME ?? '~/.local/share';
  const usersRustup = env.RUSTUP_HOME ?? '~/.rustup';
  const usersCargo = env.CARGO_HOME ?? '~/.cargo';
  const appCache = isMac ? '~/Library/Caches' : usersCache;
  const appConfig = isMac ? '~/Library/Application Support' : usersConfig;

  /** The usual case: one folder, which one variable names. */
  const cache = (variable: string, at: string, more?: Partial<Cache>, other?: Tool['env']): Tool => ({
    caches: [{ at, ...more }],
    env: { [variable]: `~/${at}`, ...other },
  });

  return {
    npm: {
      caches: [{ at: '.npm/_cacache' }],
      settings: [{ at: '.npmrc', from: [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, '~/.npmrc'] }],
    },
    nodeGyp: { caches: [{ at: `${caches}/node-gyp` }] },
    pnpm: {
      caches: [{ at: '.cache/pnpm-store' }, { at: '.cache/pnpm-home/.tools' }, { at: `${caches}/pnpm` }],
      // No hard link crosses a mount, and unless it is told where its store is, pnpm then makes one in the checkout.
      // Up to version 10 it takes npm's variables, but npm warns of each that it does not know.
      files: {
        [`${isMac && !xdg.config ? 'Library/Preferences' : config}/pnpm/rc`]:
          'store-dir=~/.cache/pnpm-store\nupdate-notifier=false\n',
      },
      env: { PNPM_HOME: '~/.cache/pnpm-home', pnpm_config_store_dir: '~/.cache/pnpm-store' },
    },
    yarnClassic: {
      caches: [{ at: `${caches}/${isMac ? 'Yarn' : 'yarn'}`, isExclusive: true }],
      settings: [{ at: '.yarnrc' }],
    },
    yarn: { ...cache('YARN_GLOBAL_FOLDER', '.yarn/berry'), settings: [{ at: '.yarnrc.yml' }] },
    bun: {
      ...cache('BUN_INSTALL_CACHE_DIR', '.cache/bun', {}, { BUN_INSTALL: `~/${INSTALLED}` }),
      settings: [{ at: '.bunfig.toml' }],
    },
    deno: cache('DENO_DIR', '.cache/deno'),
    corepack: {
      caches: [{ at: '.cache/node/corepack/v1' }],
      settings: [
        {
          at: '.cache/node/corepack/lastKnownGood.json',
          from: [`${env.COREPACK_HOME ?? `${usersCache}/node/corepack`}/lastKnownGood.json`],
        },
      ],
      env: { COREPACK_HOME: '~/.cache/node/corepack' },
    },

    pip: {
      // Packages would otherwise go to the runner's own virtualenv, which is read-only.
      ...cache('PIP_CACHE_DIR', '.cache/pip', {}, { VIRTUAL_ENV: undefined }),
      settings: [
        {
          at: `${config}/pip/pip.conf`,
          from: [
            env.PIP_CONFIG_FILE,
            `${appConfig}/pip/pip.conf`,
            `${usersConfig}/pip/pip.conf`,
            '~/.pip/pip.conf',
          ],
        },
      ],
    },
    python: { env: isMac ? {} : { PYTHONUSERBASE: `~/${INSTALLED}` } },
    pyenv: {
      // After each install pyenv would write its read-only shims again, and fail the command.
      files: {
        '.cache/pyenv/exec/no-rehash.bash':
          'if [[ "$*" =~ ^(pip|python[0-9.]*\\ -m\\ pip) ]]; then PATH="$PYENV_BIN_PATH:$PATH" exec "$PYENV_COMMAND_PATH" "${@:2}"; fi\n',
      },
      env: { PYENV_HOOK_PATH: '~/.cache/pyenv' },
    },
    pipx: { env: { PIPX_HOME: `~/${INSTALLED}/pipx`, PIPX_BIN_DIR: `~/${INSTALLED}/bin` } },
    uv: {
      caches: [{ at: '.cache/uv' }],
      settings: [{ at: `${config}/uv/uv.toml`, from: [env.UV_CONFIG_FILE, `${usersConfig}/uv/uv.toml`] }],
      env: {
        UV_CACHE_DIR: '~/.cache/uv',
        UV_LINK_MODE: isMac ? 'clone' : 'copy',
        UV_TOOL_DIR: `~/${INSTALLED}/uv`,
        UV_TOOL_BIN_DIR: `~/${INSTALLED}/bin`,
        UV_PYTHON_BIN_DIR: `~/${INSTALLED}/bin`,
      },
    },
    uvPython: cache('UV_PYTHON_INSTALL_DIR', '.cache/uv-python', {
      seed: { from: env.UV_PYTHON_INSTALL_DIR ?? `${usersData}/uv/python` },
    }),
    poetry: {
      caches: [{ at: '.cache/pypoetry/cache' }, { at: '.cache/pypoetry/artifacts' }],
      // In the checkout a virtualenv comes under the setup cache, which undoes what a gate does to it.
      env: { POETRY_CACHE_DIR: '~/.cache/pypoetry', POETRY_VIRTUALENVS_IN_PROJECT: 'true' },
    },
    pipenv: cache('PIPENV_CACHE_DIR', '.cache/pipenv', {}, { PIPENV_VENV_IN_PROJECT: '1' }),

    go: {
      caches: [{ at: 'go/pkg/mod' }, { at: '.cache/go-build' }],
      settings: [{ at: '.config/go/env', from: [env.GOENV, `${appConfig}/go/env`] }],
      env: {
        GOPATH: `~/${INSTALLED}`,
        GOMODCACHE: '~/go/pkg/mod',
        GOCACHE: '~/.cache/go-build',
        GOENV: '~/.config/go/env',
      },
    },

    cargo: {
      // Each run unpacks the crates for itself, so an edit to one does not last.
      caches: [
        ...['registry/index', 'registry/cache', 'git/db'].map((name) => ({ at: `.cargo/${name}` })),
        { at: '.cargo/.package-cache', isFile: true },
      ],
      settings: [{ at: '.cargo/config.toml', from: [`${usersCargo}/config`, `${usersCargo}/config.toml`] }],
      env: { CARGO_HOME: '~/.cargo', CARGO_INSTALL_ROOT: `~/${INSTALLED}` },
    },
    rustup: {
      caches: [
        { at: '.cache/.rustup/toolchains', isExclusive: true, seed: { from: `${usersRustup}/toolchains` } },
      ],
      settings: [{ at: '.cache/.rustup/settings.toml', from: [`${usersRustup}/settings.toml`] }],
      env: { RUSTUP_HOME: '~/.cache/.rustup', RUSTUP_PERMIT_COPY_RENAME: '1' },
    },

    maven: {
      // Before version 3.9 it takes no locks between processes.
      caches: ['repository', 'wrapper'].map((name) => ({ at: `.m2/${name}`, isExclusive: true })),
      settings: [{ at: '.m2/settings.xml' }],
      // Java takes the home from the user's account, not from the environment.
      files: {
        '.mavenrc': 'case "$HOME" in *" "*) ;; *) MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS" ;; esac\n',
      },
    },
    gradle: {
      // One process asks another for a lock over loopback, which each sandbox has to itself.
      caches: [
        { at: '.gradle/caches', isExclusive: true },
        { at: '.gradle/jdks', isExclusive: true },
        {
          at: '.gradle/wrapper/dists',
          isExclusive: true,
          seed: { from: `${env.GRADLE_USER_HOME ?? '~/.gradle'}/wrapper/dists`, depth: 3 },
        },
      ],
      env: { GRADLE_USER_HOME: '~/.gradle' },
    },

    mise: {
      settings: [{ at: `${config}/mise/config.toml`, from: [`${usersConfig}/mise/config.toml`] }],
      // The record of trusted folders is in the user's home, and the sandbox makes it needless.
      env: {
        MISE_TRUSTED_CONFIG_PATHS: '/',
        MISE_DATA_DIR: env.MISE_DATA_DIR ?? under(env.XDG_DATA_HOME, 'mise'),
      },
    },

    playwright:
      env.PLAYWRIGHT_BROWSERS_PATH === '0'
        ? {}
        : cache(
            'PLAYWRIGHT_BROWSERS_PATH',
            '.cache/ms-playwright',
            { seed: { from: env.PLAYWRIGHT_BROWSERS_PATH ?? `${appCache}/ms-playwright` } },
            // It would remove the browsers of the checkouts that it cannot see.
            { PLAYWRIGHT_SKIP_BROWSER_GC: '1' },
          ),
    puppeteer: {
      caches: [{ at: '.cache/puppeteer', isExclusive: true, seed: { from: '~/.cache/puppeteer', depth: 2 } }],
    },
    cypress: cache('CYPRESS_CACHE_FOLDER', '.cache/Cypress', { isExclusive: true }),
  };
}
