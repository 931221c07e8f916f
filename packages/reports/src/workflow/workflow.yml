# Proves what laneproof.config.json names, signs the runs where none of this repository's code runs, and gates on them.
# Make the job "gate" a required check. Pull requests need no secret. Once:
#   1. Make an environment named "laneproof" that only your release branches may use.
#   2. Put the text of __KEY__ in its secret LANEPROOF_SIGNING_KEY. Never commit that file.
#   __PACKAGE_STEP__
name: laneproof

on:
  push:
    branches: [__BRANCHES__]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # __FOLDER__
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # __INSTALL__
      # __PREPARE__
      # On this image laneproof takes google-chrome, whose sandbox works. LANEPROOF_BROWSER chooses another.
      # What did not pass is for the gate to judge, since it may be waived. With no run at all, the job stops here.
      - name: Prove
        run: __LANEPROOF__ prove --out "$RUNNER_TEMP/runs" || ls "$RUNNER_TEMP"/runs/*/manifest.dsse.json
      - uses: actions/upload-artifact@v4
        with:
          name: laneproof-runs
          path: ${{ runner.temp }}/runs
          overwrite: true

  sign:
    needs: prove
    # A pull request can change this file, so it never gets the key.
    if: ${{ github.event_name != 'pull_request' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: laneproof
    steps:
      # __FETCH_PACKAGE__
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # __INSTALL_ALONE__
      - uses: actions/download-artifact@v4
        with:
          name: laneproof-runs
          path: ${{ runner.temp }}/runs
      - name: Sign every run
        env:
          LANEPROOF_SIGNING_KEY: ${{ secrets.LANEPROOF_SIGNING_KEY }}
        run: |
          "$RUNNER_TEMP/laneproof/node_modules/.bin/laneproof" sign "$RUNNER_TEMP/runs"
      - uses: actions/upload-artifact@v4
        with:
          name: laneproof-runs
          path: ${{ runner.temp }}/runs
          overwrite: true

  gate:
    needs: [prove, sign]
    # A job that is skipped counts as passed, so the gate must run, and fail, when an earlier job has failed.
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      security-events: write
    # __FOLDER__
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # __INSTALL__
      - uses: actions/download-artifact@v4
        with:
          name: laneproof-runs
          path: ${{ runner.temp }}/runs
      - name: Add each run to the summary
        run: for report in "$RUNNER_TEMP"/runs/*/report.md; do cat "$report"; echo; done >> "$GITHUB_STEP_SUMMARY"
      # Each run's report.sarif names a category of its own.
      - name: Show findings in code scanning, where the repository has it
        uses: github/codeql-action/upload-sarif@v4
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/runs
      - name: Gate
        run: |
          trust=()
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            # Only this job trusts this key, so a pull request's runs can never clear a release.
            __LANEPROOF__ keygen --out "$RUNNER_TEMP/once.key"
            __LANEPROOF__ sign "$RUNNER_TEMP/runs" --key "$RUNNER_TEMP/once.key"
            trust=(--key "$RUNNER_TEMP/once.key.pub")
          fi
          __LANEPROOF__ gate --out "$RUNNER_TEMP/runs" --commit "$GITHUB_SHA" "${trust[@]}"
