// Parts for experiments on odd.js.
import { fileURLToPath } from 'node:url'
import { http, stdio } from 'vitest-trials'

const ODD = fileURLToPath(new URL('odd.js', import.meta.url))

export const odd = {
  stdio: (env = {}, config = {}) => stdio({ command: 'node', args: [ODD], env, ...config }),
  http: (env = {}, config = {}) => http(({ port }) => ({ command: 'node', args: [ODD, String(port)], env, ...config })),
  asking: () => stdio({ command: 'node', args: [fileURLToPath(new URL('asking.js', import.meta.url))] }),
}

/** A task for some arms, which passes when the script ends by saying what is in stock. */
export const finding = (id, applicableArms, script, more = {}) => ({
  ...{ id, tier: 1, applicableArms, setup: () => ({}), prompt: () => 'How many are in stock?' },
  script: async ({ agent }) => (await script(agent)).text,
  successCheck: ({ messages }) => ({ found: messages.at(-1)?.includes('17 in stock') }),
  ...more,
})

export const readResource = (agent, uri = 'depot://stock') =>
  agent.attempt('ReadMcpResourceTool', { server: 'shop', uri })

export async function readSaved(agent) {
  const [file_path] = /\/\S+tool-results\/\S+\w/.exec((await agent.call('ledger')).text)
  return agent.attempt('Read', { file_path, offset: 4990, limit: 50 })
}
