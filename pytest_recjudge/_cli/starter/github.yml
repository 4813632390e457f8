# Gates each pull request by replaying its recording. It needs no secret, so it also runs for forks.
name: recjudge
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: recjudge-${{ github.ref }}
  cancel-in-progress: true
defaults:
  run:
    shell: bash
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # the baseline is read from git's history
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "%%python"
      - name: Install
        working-directory: %%folder
        run: %%install
      - name: Gate
        working-directory: %%folder
        run: |
          %%{run}recjudge check
          %%{run}python -m pytest %%tests --recjudge-mode=replay --recjudge-baseline="git:origin/$GITHUB_BASE_REF" \
            --recjudge-html="$RUNNER_TEMP/recjudge.html" --recjudge-markdown="$RUNNER_TEMP/recjudge.md"
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: recjudge-report
          path: ${{ runner.temp }}/recjudge.html
      - name: Write the job summary
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}
        env:
          STATUS: ${{ job.status }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          if [ ! -s recjudge.md ]; then
            echo "## ❌ Do not merge: the job stopped before the gate gave a verdict." > recjudge.md
          fi
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '<!-- recjudge -->\n%s\n\nThe job for %s ended in %s: [log and report](%s)\n' \
            "$(cat recjudge.md)" "$COMMIT" "$STATUS" "$log" > comment.md
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token cannot write.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # Every workflow comments under one name, so `gh pr comment --edit-last` could overwrite another's.
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- recjudge -->"))) | .id'
          id=$(gh api "$issues/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api "$issues/comments/$id" --method PATCH --field body=@comment.md --silent
          else
            gh api "$issues/$NUMBER/comments" --method POST --field body=@comment.md --silent
          fi
