name: Experiment

on:
  pull_request:
  workflow_dispatch:
    inputs:
      experiment:
        description: The experiment
        type: choice
        options: [github, playwright]
      model:
        description: '"scripted", or a live model such as claude-sonnet-4-6, which costs money'
        default: scripted
      trials:
        description: Trials a cell
        default: "5"
      budget:
        description: The most that each arm's job may spend, in dollars
        default: "10"

permissions:
  contents: read

env:
  EXPERIMENT: ${{ inputs.experiment || 'github' }}
  TRIALS_MODEL: ${{ inputs.model || 'scripted' }}
  TRIALS_N: ${{ inputs.trials || '5' }}
  TRIALS_BUDGET_USD: ${{ inputs.budget || '10' }}
  TRIALS_RUN: ci-${{ github.run_id }}

jobs:
  gates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx vitest-trials gates "$EXPERIMENT"
      - uses: actions/upload-artifact@v7
        with:
          name: overlap
          path: artifacts/${{ env.EXPERIMENT }}/overlap.json
          overwrite: true

  arm:
    needs: gates
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        arm: [baseline, local-stdio, remote-http]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v8
        with:
          name: overlap
      - run: npx vitest run --project "$EXPERIMENT"
        env:
          TRIALS_ARMS: ${{ matrix.arm }}
          TRIALS_OUT: jobs/${{ matrix.arm }}
          TRIALS_OVERLAP: overlap.json
          # A live model's failures are data. A script's are faults.
          TRIALS_FAIL_ON: ${{ env.TRIALS_MODEL == 'scripted' && 'failure' || 'error' }}
          ANTHROPIC_API_KEY: ${{ env.TRIALS_MODEL != 'scripted' && secrets.ANTHROPIC_API_KEY || '' }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: arm-${{ matrix.arm }}
          path: jobs
          # Saved files in dot folders are evidence too.
          include-hidden-files: true
          overwrite: true

  merge:
    needs: [gates, arm]
    if: ${{ !cancelled() && needs.gates.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v8
        with:
          pattern: arm-*
          path: jobs
          # Each holds a folder named after its arm. Without this, the layout would depend on how many there are.
          merge-multiple: true
      - run: npx vitest-trials merge merged jobs/*/"$EXPERIMENT/$TRIALS_RUN"
      - run: npx vitest-trials audit merged
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('merged/report.md') != '' }}
        # A job's summary cannot show the charts, which are in the artifact.
        run: grep -v '^!\[' merged/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: merged
          include-hidden-files: true
          overwrite: true
