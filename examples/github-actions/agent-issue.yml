# Copy this to .github/workflows/, put the repository that holds Belay in place of OWNER/belay, add the model's key as a
# secret, and label an issue `agent`.
#
# - Allow Actions to create pull requests, under Settings > Actions > General.
# - A pull request that the default token opens does not start your other workflows by itself, and that token cannot
#   change a workflow file. Pass a personal or an app's token as `github-token` if you need either.
# - In an organisation's repository, set `owner`: only that person's and `include-collaborators`' words enter a prompt.
# - The runner's disk goes with the job, so a run that escalates or waits cannot be resumed, and nothing follows the
#   pull request up. Label the issue again, or run the job again.
name: Belay

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: write
  pull-requests: write

jobs:
  belay:
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency: belay-${{ github.event.issue.number }}
    steps:
      - uses: OWNER/belay@main
        with:
          model: anthropic/claude-sonnet-5-5
          max-cost: 5
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          NTFY_URL: ${{ secrets.NTFY_URL }}
