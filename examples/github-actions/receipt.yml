# Copy this to .github/workflows/, and put the repository that holds Belay in place of OWNER/belay. It needs no model
# and no secret.
#
# - Create a label `tests-accepted`. With it, a maintainer accepts a commit that changes existing tests.
# - Do not skip the job for other labels: GitHub counts a skipped job as a pass.
# - A pull request from a fork gets the summary and the annotations, and no comment.
name: Receipt

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write

jobs:
  receipt:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency: belay-receipt-${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          submodules: recursive
          lfs: true
          persist-credentials: false
      - uses: OWNER/belay@main
