# Reviews each pull request. Copy it to .github/workflows/rennet.yml and set RENNET_SOURCE.
name: Rennet

# Not pull_request_target: a fork's run must get no secret and no token that can write.
on: pull_request

permissions: {}

concurrency:
  group: rennet-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: read
      issues: read # linked issues
      checks: read
      statuses: read
      actions: read # failed checks' logs
      security-events: write # SARIF
    env:
      # Your clone of Rennet, pinned to a commit. It is not on PyPI.
      RENNET_SOURCE: git+https://github.com/OWNER/REPOSITORY@COMMIT
      PULL: ${{ github.event.pull_request.number }}
    steps:
      - name: Install Rennet
        run: |
          pipx install "$RENNET_SOURCE"
          echo "RENNET_HOME=$RUNNER_TEMP/rennet" >> "$GITHUB_ENV"

      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the merge base must be here
          persist-credentials: false

      - name: Restore the store
        id: store
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/rennet
          key: rennet-${{ env.PULL }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rennet-${{ env.PULL }}-

      - name: Review
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          # A fork's run has no key. It gets the rules' findings, and the verdict INCOMPLETE.
          [ -n "$ANTHROPIC_API_KEY" ] || export RENNET_MODEL=none
          rennet review --pr "$PULL" --boards flagged --fail-on high --format sarif \
            > "$RUNNER_TEMP/rennet.sarif"

      - name: Save the store
        if: always() && steps.store.outcome == 'success' # a cancelled run's drafts were paid for
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/rennet
          key: ${{ steps.store.outputs.cache-primary-key }}

      - name: Write the job summary
        id: summary
        if: ${{ !cancelled() }}
        run: |
          test -s "$RUNNER_TEMP/rennet.sarif"
          rennet show --format markdown > "$RUNNER_TEMP/rennet.md"
          head -c 1000000 "$RUNNER_TEMP/rennet.md" >> "$GITHUB_STEP_SUMMARY"
          complete=$(jq '.runs[0].invocations[0].executionSuccessful' "$RUNNER_TEMP/rennet.sarif")
          echo "complete=$complete" >> "$GITHUB_OUTPUT"

      - name: Upload the findings
        # Code scanning refuses an incomplete run, such as a fork's, and that would fail the job.
        if: ${{ !cancelled() && steps.summary.outputs.complete == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/rennet.sarif
          category: rennet
          ref: refs/pull/${{ env.PULL }}/head
          sha: ${{ github.event.pull_request.head.sha }}
