# Builds a fresh checkout on each system, and runs the default proofs in the runner's own browser. It needs no secret.
name: proofs

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  prove:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    # Each step has one command and the system's own shell, as a user's first run does.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Set up
        id: setup
        run: npm run setup
      - name: Check the machine
        run: node bin/laneproof.js doctor
      - name: Prove
        if: ${{ !cancelled() && steps.setup.outcome == 'success' }}
        run: node bin/laneproof.js prove --out "${{ runner.temp }}/run"
      - name: Verify
        run: node bin/laneproof.js verify "${{ runner.temp }}/run"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: proofs-${{ matrix.os }}
          path: ${{ runner.temp }}/run
