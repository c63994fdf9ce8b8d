import type { Client } from '@modelcontextprotocol/client'
import type { Experiment } from '../definition/experiment.ts'
import type { Rig } from '../trial/rig.ts'
import type { Findings } from './gate.ts'
import { askServers, selectedArms } from './visit.ts'

/** Shows that each server answers an authenticated call with no person at hand. */
export async function checkAuth(rig: Rig): Promise<Findings> {
  const { authCheck } = rig.plan.experiment
  const arms = selectedArms(rig.plan).filter(({ server }) => server)
  const { results, problems } = await askServers(rig, arms, (client) => call(client, authCheck))
  const notes =
    authCheck || arms.length === 0
      ? []
      : ['No authCheck is declared, so only listing tools was tried. Some servers list them for any token.']
  return { problems, notes, details: { succeeded: results } }
}

/** Returns what was called. The result is left out of the evidence, since it often describes the user. */
async function call(client: Client, authCheck: Experiment['authCheck']): Promise<string> {
  const { tools } = await client.listTools()
  if (!authCheck) return 'tools/list'
  const { tool, input = {} } = authCheck
  if (!tools.some(({ name }) => name === tool)) {
    throw new Error(
      `authCheck names "${tool}", which the server lacks. It has: ${tools.map(({ name }) => name).join(', ')}`,
    )
  }
  const result = await client.callTool({ name: tool, arguments: input })
  if (!result.isError) return tool
  const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
  throw new Error(
    `${tool} failed: ${text}\nCheck the server's token. It must work with no person at hand, so browser OAuth cannot.`,
  )
}
