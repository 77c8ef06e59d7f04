name: Belay
description: Give a pull request a receipt, or, with a model, take a labelled issue to a pull request.

inputs:
  model:
    description: The model, as BACKEND/MODEL. Give its key in the step's `env`. Without one, the pull request that is checked out gets a receipt.
  url:
    description: The model server's address, where it is not the backend's own.
  issue:
    description: The issue's number.
    default: ${{ github.event.issue.number }}
  github-token:
    description: For an issue, it needs the rights to write contents, issues and pull requests. For a receipt's comment, to write pull requests.
    default: ${{ github.token }}
  label:
    description: The label that asks for work.
    default: agent
  owner:
    description: The login whose words may enter a prompt. In an organisation's repository this must be set.
    default: ${{ github.repository_owner }}
  include-collaborators:
    description: More such logins, separated by spaces or commas.
  base:
    description: The branch to work from. By default, the repository's default branch.
  reviewers:
    description: Logins, or teams as org/team, whose review is requested.
  leave-out:
    description: For an issue, the submodules and Git LFS files that the checks do not need, one path or glob on each line.
  verify:
    description: Checks to run in place of the detected ones, one on each line.
  require:
    description: The least proof that passes. One of proven, covered, partial (the default for an issue) or none (the default for a receipt).
  accept:
    description: For a receipt, the verdicts that pass besides green, separated by spaces or commas.
  accept-label:
    description: For a receipt, the label with which a maintainer accepts one commit's changed tests.
    default: tests-accepted
  path:
    description: For a receipt, the project's folder in the checkout.
  max-cost:
    description: The US dollars at which the run stops.
  image:
    description: The sandbox's image. By default Belay's published one, or else one that is built on the spot.
  sandbox:
    description: Ubuntu runners block bubblewrap, so this is `docker` unless your own runner offers another.
    default: docker

outputs:
  state:
    description: The state that the run ended in.
    value: ${{ steps.belay.outputs.state }}
  pull-request:
    description: The pull request's URL, if there is one.
    value: ${{ steps.belay.outputs.pull-request }}
  verdict:
    description: The receipt's verdict, if there is one.
    value: ${{ steps.belay.outputs.verdict }}
  proof:
    description: For a receipt, its level of proof.
    value: ${{ steps.belay.outputs.proof }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
    - shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --omit=dev --ignore-scripts --no-audit --no-fund
    - id: belay
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        BELAY_REPOSITORY: ${{ github.action_repository }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_OWNER: ${{ inputs.owner }}
        INPUT_INCLUDE_COLLABORATORS: ${{ inputs.include-collaborators }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_REVIEWERS: ${{ inputs.reviewers }}
        INPUT_LEAVE_OUT: ${{ inputs.leave-out }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
      run: node "$GITHUB_ACTION_PATH/.github/action/main.js"
