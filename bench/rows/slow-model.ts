import { setTimeout as sleep } from 'node:timers/promises'
import { type Row, timeRatio } from '../finding.ts'
import { type Cost, inTurn, type Side } from '../measure.ts'
import { serving, startModel } from '../model.ts'
import { promptfooSide, timeUnpaired } from '../promptfoo.ts'

const TRIALS = 48
const WORK = `${TRIALS} trials at 2 s a reply`

export const slowModel: Row = async (project) => {
  let answered = 0
  const model = await startModel(async ({ tools, messages }) => {
    await sleep(2000)
    const name = tools.find((tool) => tool.name.endsWith('__wait'))?.name ?? ''
    if (!JSON.stringify(messages).includes('Waited 0 ms.'))
      return [{ type: 'tool_use', id: 'call', name, input: { ms: 0 } }]
    answered++
    return [{ type: 'text', text: 'Done.' }]
  })
  const checked = (side: Side) => async (): Promise<Cost> => {
    answered = 0
    const cost = await side()
    if (answered === TRIALS) return cost
    throw new Error(`The model saw the tool's result in ${answered} of ${TRIALS} trials.`)
  }
  const env = { ...model.env, TRIALS_MODEL: 'claude-sonnet-4-6', TRIALS_N: String(TRIALS) }
  const ours = checked(() => project.runAlone('slow-model.yaml', env))
  try {
    const agent = { script: 'bare-cli.sh', says: 'Done', env: { ...model.env, ...serving(['./server.js']) } }
    const peer = await promptfooSide(project, agent, TRIALS)
    if (!peer) return [timeUnpaired(WORK, ...(await inTurn(2, ours)))]
    return [timeRatio(WORK, ...(await inTurn(2, ours, checked(peer))), 0.5)]
  } finally {
    await model.close()
  }
}
