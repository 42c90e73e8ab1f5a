# Checks each pull request under the Reins policy of its base branch.
#
# 1. Set the repository variables REINS_REPOSITORY (owner/name of a clone of
#    Reins) and REINS_REF (the commit of it to build).
# 2. Require the "reins" check in the protection rules of the base branch.
# 3. Optionally, add the secret REINS_SIGNING_KEY, so that receipts have a
#    signer that the policy can list.
#
# Someone other than the author accepts a finding by adding the label
# "reins:CODE". That holds for the current commit only.
name: reins

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled]

permissions:
  contents: read

jobs:
  reins:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Require a pinned Reins
        if: vars.REINS_REPOSITORY == '' || vars.REINS_REF == ''
        run: echo "::error::Set the variables REINS_REPOSITORY and REINS_REF." && exit 1
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.REINS_REPOSITORY }}
          ref: ${{ vars.REINS_REF }}
          path: reins
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: reins/go.mod
          cache-dependency-path: reins/go.sum
      - name: Build Reins
        working-directory: reins
        run: go build -o "$RUNNER_TEMP/reins" ./cmd/reins

      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: project
          fetch-depth: 0
          lfs: true
          persist-credentials: false

      # Install the project's toolchain and dependencies here: the check has no network.

      - name: Allow the sandbox's user namespaces, which Ubuntu restricts
        run: sudo sysctl -ew kernel.apparmor_restrict_unprivileged_userns=0

      - name: Check
        working-directory: project
        env:
          REINS_TRUST: base
          REINS_SIGNING_KEY: ${{ secrets.REINS_SIGNING_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
          LABEL: ${{ github.event.label.name }}
          LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}
          SENDER: ${{ github.event.sender.login }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
        run: |
          set -- --base "$BASE"
          if [ "${LABEL#reins:}" != "$LABEL" ] && [ "$SENDER" != "$AUTHOR" ]; then
            codes=$(printf '%s\n' "$LABELS" | tr , '\n' | sed -n 's/^reins://p' | paste -sd, -)
            set -- "$@" --accept "$codes" --approver "$SENDER"
          fi
          "$RUNNER_TEMP/reins" check "$@"
          "$RUNNER_TEMP/reins" receipt export last > "$RUNNER_TEMP/receipt.json"
      - uses: actions/upload-artifact@v6
        with:
          name: receipt
          path: ${{ runner.temp }}/receipt.json
