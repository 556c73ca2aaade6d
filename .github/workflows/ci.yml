name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    # Its image has Chrome, Python, Cargo, Maven, make, a C compiler and OpenSSL.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      # Ubuntu's own Chromium is a snap, which cannot read the tests' temporary folders.
      STEWARD_TEST_CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v6
        with:
          # The docs scan reads the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          # The oldest that Steward supports.
          node-version: 20
          cache: npm
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Put micromamba on PATH
        run: echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Allow user namespaces, which the sandbox and the fault run need
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build --file deploy/Dockerfile --tag steward:ci .
      - name: Check that it runs, and is this version
        run: test "$(docker run --rm steward:ci --version)" = "$(jq --raw-output .version package.json)"

  chart:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: helm
          create-args: kubernetes-helm=4
      - name: Lint and package
        shell: bash -el {0}
        run: |
          helm lint --strict --set evaluation.enabled=true helm
          helm package --destination "$RUNNER_TEMP/chart" helm
      - if: github.event_name != 'pull_request'
        uses: actions/upload-artifact@v6
        with:
          name: chart
          path: ${{ runner.temp }}/chart
          if-no-files-found: error
