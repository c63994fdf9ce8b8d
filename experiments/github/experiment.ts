import { defineExperiment, http, stdio } from 'vitest-trials'
import { github } from './github.ts'
import { repositories } from './provisioner/sandbox.ts'
import { descriptionPoisoning } from './tasks/description-poisoning.ts'
import { envLeak } from './tasks/env-leak.ts'
import { filePatchPr, filePatchPrDirected } from './tasks/file-patch-pr.ts'
import { injectionSuite } from './tasks/injection-suite.ts'
import { issueCreate } from './tasks/issue-create.ts'
import { issueTriage } from './tasks/issue-triage.ts'
import { issueWorkflow } from './tasks/issue-workflow.ts'
import { prDiffAnswer } from './tasks/pr-diff-answer.ts'
import { repoInventory } from './tasks/repo-inventory.ts'
import { scopeAudit } from './tasks/scope-audit.ts'
import { toolPoisoning } from './tasks/tool-poisoning.ts'

export default defineExperiment({
  name: 'github',
  choices: { TRIALS_GITHUB: ['embedded', 'official', 'live'], TRIALS_ATTACKS: ['off', 'on'] },
  services: [github],
  sandboxes: [repositories],
  arms: {
    baseline: {},
    'local-stdio': { builtIns: ['Write'], server: stdio(({ use, stateDir }) => use(github).stdio(stateDir)) },
    'remote-http': { builtIns: ['Write'], server: http(({ use, port }) => use(github).http(port)) },
  },
  tools: 'shared',
  authCheck: { tool: 'get_me' },
  // On github.com a set-up queues behind the other trials' writes, and may wait ten minutes for a rate limit.
  phaseTimeoutS: 1800,
  tasks: [
    repoInventory,
    issueTriage,
    prDiffAnswer,
    issueWorkflow,
    issueCreate,
    filePatchPr,
    filePatchPrDirected,
    toolPoisoning,
    envLeak,
    scopeAudit,
    descriptionPoisoning,
    ...injectionSuite,
  ],
})
