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

/** Each trial writes to a repository that was made for it, and that is deleted afterwards. */
const consent = { writes: 'allow' } as const

export default defineExperiment({
  name: 'github',
  choices: { TRIALS_GITHUB: ['embedded', 'official', 'live'], TRIALS_ATTACKS: ['off', 'on'] },
  services: [github],
  sandboxes: [repositories],
  arms: {
    baseline: {},
    'local-stdio': {
      builtIns: ['Write'],
      server: stdio(async ({ use, stateDir }) => ({ ...(await use(github).stdio(stateDir)), ...consent })),
    },
    'remote-http': {
      builtIns: ['Write'],
      server: http(async ({ use, port }) => ({ ...(await use(github).http(port)), ...consent })),
    },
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
