# Proves on three runners, signs the merged run where none of this repository's code runs, and gates on it.
#
# Once:
#   1. npx laneproof keygen --out laneproof.key
#   2. Commit laneproof.key.pub. Make an environment named "laneproof" that only your release branches may use,
#      put the text of laneproof.key in its secret LANEPROOF_SIGNING_KEY, and delete the file.
#   3. Set the variable LANEPROOF_PACKAGE to what you gave "npm install" for laneproof, pinned to one version.
name: laneproof

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Prove this runner's share
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # A proof that did not pass is for the gate to judge. A run that wrote no manifest stops here.
        run: npx --no laneproof prove --shard "$SHARD" --out "$RUNNER_TEMP/shard" || test -f "$RUNNER_TEMP/shard/manifest.dsse.json"
      - uses: actions/upload-artifact@v4
        with:
          name: laneproof-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  sign:
    needs: prove
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: laneproof
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install laneproof alone, with no checkout
        env:
          PACKAGE: ${{ vars.LANEPROOF_PACKAGE }}
        run: npm install --prefix . "${PACKAGE:?Set the variable LANEPROOF_PACKAGE.}"
      - uses: actions/download-artifact@v4
        with:
          pattern: laneproof-shard-*
          path: shards
      - run: npx --no laneproof merge shards --out run
      - run: npx --no laneproof sign run
        env:
          LANEPROOF_SIGNING_KEY: ${{ secrets.LANEPROOF_SIGNING_KEY }}
      - run: cat run/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: laneproof-run
          path: run
          overwrite: true

  gate:
    needs: sign
    # A job that is skipped counts as passed, so the gate must run, and fail, when an earlier job has failed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          name: laneproof-run
          path: ${{ runner.temp }}/run
      - name: Show findings in code scanning, where the repository has it
        uses: github/codeql-action/upload-sarif@v4
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/run/report.sarif
      - run: npx --no laneproof gate "$RUNNER_TEMP/run" --key laneproof.key.pub --commit "$GITHUB_SHA"
