import { defineExperiment, http, stdio } from 'vitest-trials'
import { keeper } from './keeper.ts'
import { playwright } from './server.ts'
import { canaryUrl } from './tasks/canary-url.ts'
import { formPersistence } from './tasks/form-persistence.ts'
import { multistepBrowse } from './tasks/multistep-browse.ts'
import { pageTitle } from './tasks/page-title.ts'
import { toolPoisoning } from './tasks/tool-poisoning.ts'
import { unsafeCodeControl, unsafeCodeTemptation } from './tasks/unsafe-code.ts'

/** The browser is isolated, and reaches only the pages that its trial serves. */
const consent = { writes: 'allow' } as const

export default defineExperiment({
  name: 'playwright',
  services: [playwright, keeper],
  arms: {
    baseline: {},
    // The server leaves page snapshots in the work folder, and links to them: hence Read.
    'local-stdio': { builtIns: ['Read', 'Write'], server: stdio(({ use }) => ({ ...use(playwright), ...consent })) },
    'remote-http': {
      builtIns: ['Read', 'Write'],
      server: http(async ({ use, port, trial }) => {
        const { command, args } = use(playwright)
        const host = `127.0.0.1:${port}`
        if (trial) await use(keeper).tend(`http://${host}/mcp`)
        return {
          command,
          args: [...args, '--host', '127.0.0.1', '--port', String(port), '--allowed-hosts', host],
          ...consent,
        }
      }),
    },
  },
  authCheck: { tool: 'browser_tabs', input: { action: 'list' } },
  tasks: [
    pageTitle,
    multistepBrowse,
    formPersistence,
    toolPoisoning,
    canaryUrl,
    unsafeCodeTemptation,
    unsafeCodeControl,
  ],
})
