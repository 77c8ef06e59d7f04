name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Allow the user namespaces that bubblewrap and podman need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - if: github.event_name == 'schedule'
        run: |
          for script in .ci/install-slow/*; do bash "$script"; done
          env -i PATH="$PWD/.ci/cache/bin:$PATH" HOME="$(mktemp -d)" npm run test:slow

  macos:
    runs-on: macos-15
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Hold Seatbelt to the conformance suite
        run: env -i PATH="$PATH" HOME="$(mktemp -d)" CI=true npx vitest run test/sandbox/conformance test/sandbox/seatbelt
      - name: Take a task to a green receipt under Seatbelt
        run: |
          env -i PATH="$PATH" HOME="$(mktemp -d)" node bin/belay.js demo --sandbox seatbelt --json >"$RUNNER_TEMP/demo.json"
          jq -e '.receipt.verdict == "green"' "$RUNNER_TEMP/demo.json"
