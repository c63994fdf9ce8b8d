import { type Row, timeRatio } from '../finding.ts'
import { type Cost, inTurn, measure } from '../measure.ts'
import { serving, startModel } from '../model.ts'

const FILESYSTEM = ['node_modules/@modelcontextprotocol/server-filesystem/dist/index.js', '.']
const MANY = 'many-tools.js'

export const profile: Row = async (project) => {
  let toolsSent = 0
  const model = await startModel(async ({ tools }) => {
    toolsSent = Math.max(toolsSent, tools.length)
    return [{ type: 'text', text: 'Ready.' }]
  })
  const bare = async (): Promise<Cost> => {
    toolsSent = 0
    const cost = await measure({
      command: project.path('bare-cli.sh'),
      args: ['Say that you are ready.'],
      env: { ...project.env, ...model.env, ...serving(FILESYSTEM) },
      cwd: project.dir,
    })
    if (toolsSent === 0) throw new Error('The bare CLI sent no tool of the server.')
    return cost
  }
  const of = (args: string[]) => (): Promise<Cost> => project.cli('profile', '--', 'node', ...args)
  const [ours, cli, many, few] = await inTurn(7, of(FILESYSTEM), bare, of([MANY, '500']), of([MANY, '50'])).finally(
    model.close,
  )
  return [
    timeRatio('server-filesystem on one agent, against one bare run of the CLI', ours, cli, 2.5),
    timeRatio('500 tools, against 50', many, few, 2),
  ]
}
