# The tests on a Mac, where .ci/run cannot go. Those that need a model server are skipped.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    runs-on: macos-15
    timeout-minutes: 45
    env:
      PIP_CONSTRAINT: ${{ github.workspace }}/.ci/constraints.txt
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Install
        run: brew install ripgrep && scripts/prepare dev
      - name: The sandbox starts # Otherwise its tests would be skipped, and pass.
        run: |
          .venv/bin/python - <<'END'
          import pathlib, sys
          from coding_agent.guard.paths import PathPolicy
          from coding_agent.workspace.sandbox import Sandbox
          sys.exit(Sandbox(PathPolicy(pathlib.Path.cwd()), "on").problem or None)
          END
      - name: The sandbox confines, and ordinary work succeeds in it
        run: scripts/test -n 0 tests/workspace/sandbox tests/tools/commands
      - name: All other tests
        if: ${{ !cancelled() }}
        run: scripts/test --ignore tests/workspace/sandbox --ignore tests/tools/commands

  first-run:
    runs-on: macos-15
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Start with only Apple's Python and uv
        run: |
          brew install uv
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$(command -v uv)" "$RUNNER_TEMP/bin/uv"
          PATH=$RUNNER_TEMP/bin:/usr/bin:/bin scripts/run --version
