import { mkdtempSync } from 'node:fs'
import { json } from 'node:stream/consumers'
import { anthropicMessages } from '../../src/agents/dialects/anthropic.ts'
import { listenOnLoopback } from '../../src/system/process/loopback.ts'
import { type Row, timeRatio } from '../finding.ts'
import { type Cost, inTurn, measure } from '../measure.ts'

const FILESYSTEM = ['node_modules/@modelcontextprotocol/server-filesystem/dist/index.js', '.']
const MANY = 'many-tools.js'

export const profile: Row = async (project) => {
  let toolsSent = 0
  const model = await listenOnLoopback(async (incoming, outgoing) => {
    const request = anthropicMessages.readRequest(await json(incoming).catch(() => ({ messages: [] })), '')
    toolsSent = Math.max(toolsSent, request.tools.length)
    const reply = anthropicMessages.writeReply({
      blocks: [{ type: 'text', text: 'Ready.' }],
      request,
      turn: 1,
      inputTokens: 1,
      outputTokens: 1,
    })
    outgoing.setHeader('content-type', 'text/event-stream').end(String(reply))
  })
  const bare = async (): Promise<Cost> => {
    toolsSent = 0
    const config = JSON.stringify({ mcpServers: { server: { command: 'node', args: FILESYSTEM } } })
    const cost = await measure({
      command: project.path('node_modules/@anthropic-ai/claude-code/bin/claude.exe'),
      args: [
        '-p',
        'Say that you are ready.',
        '--strict-mcp-config',
        '--mcp-config',
        config,
        '--tools',
        '',
        '--no-session-persistence',
      ],
      env: {
        ...{ PATH: project.env.PATH ?? '', HOME: mkdtempSync(project.path('home-')), ENABLE_TOOL_SEARCH: 'false' },
        ...{ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'none', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
      },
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
    timeRatio('server-filesystem on one agent, against one bare run of the CLI', ours, cli, 3),
    timeRatio('500 tools, against 50', many, few, 2),
  ]
}
