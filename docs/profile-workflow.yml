# Fails a pull request that breaks a tool of the project's MCP servers, or makes them dearer by more than 5%.
# The label "breaking" lets a breaking change pass.
# It needs vitest-trials and @anthropic-ai/claude-code among the devDependencies, and no key.
name: MCP profile

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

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
      # The head's tools profile both sides, so that only the servers differ. Errors in the base (exit 1) fail nothing.
      - name: Profile the base
        working-directory: base
        run: |
          rm -rf node_modules/@anthropic-ai/claude-code
          ../head/node_modules/.bin/vitest-trials profile .mcp.json --save "$RUNNER_TEMP/base.json" || test $? = 1
      - name: Compare the head
        working-directory: head
        env:
          ALLOW: ${{ contains(github.event.pull_request.labels.*.name, 'breaking') && '--allow-breaking' || '' }}
        run: |
          npx vitest-trials profile .mcp.json --against "$RUNNER_TEMP/base.json" --max-growth 5% $ALLOW \
            --markdown "$GITHUB_STEP_SUMMARY"
