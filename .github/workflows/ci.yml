name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", compiler: g++-12 }
          - { python: "3.15", compiler: clang++ }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
        env:
          CXX: ${{ matrix.compiler }}

  sanitisers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        kind: [address, thread]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install --yes clang libclang-rt-dev llvm
      - run: scripts/sanitise ${{ matrix.kind }}

  distributions:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install build "cibuildwheel==4.*"
      - run: python -m build --sdist
      # The wheels come from the source distribution, which shows that it is complete.
      - run: cibuildwheel --output-dir dist dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: distributions
          path: dist

  no-compiler:
    needs: distributions
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: distributions
          path: dist
      - run: python -m venv .venv && .venv/bin/pip install "$(echo dist/*-cp313-*.whl)[test,zig]"
      - run: PATH=$PWD/.venv/bin pytest tests/test_{against_tmb,algebra,calculus,compile,densities,objects,template_errors,tmb_idioms}.py
