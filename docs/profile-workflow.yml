# Fails a pull request that makes the project's MCP servers dearer by more than 5%.
# It needs vitest-trials and @anthropic-ai/claude-code among the devDependencies, and no key.
name: MCP profile

on: pull_request

permissions:
  contents: read

jobs:
  profile:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          path: head
      - uses: actions/checkout@v7
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - name: Build both
        run: for side in base head; do (cd "$side" && npm ci && npm run build --if-present); done
      # The head's tools profile both sides, so that only the servers differ.
      - name: Profile the base
        working-directory: base
        run: |
          TRIALS_CLAUDE="$GITHUB_WORKSPACE/head/node_modules/.bin/claude" \
            ../head/node_modules/.bin/vitest-trials profile .mcp.json --save "$RUNNER_TEMP/base.json"
      - name: Compare the head
        working-directory: head
        run: |
          npx vitest-trials profile .mcp.json --against "$RUNNER_TEMP/base.json" --max-growth 5% \
            --markdown "$GITHUB_STEP_SUMMARY"
