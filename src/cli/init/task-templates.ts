import { isDeepStrictEqual } from 'node:util'
import type { Call } from './safe-call.ts'
import { toId } from './servers.ts'
import type { Working } from './survey.ts'
import { literal } from './templates.ts'

/** How a task reaches its server: by its name among several, or as the one server of each of these arms. */
interface Reach {
  server?: string
  /** Undefined for all. */
  arms?: string[]
}

/** A task for each server. Servers on arms of their own share one, if they answered the same call. */
export function taskTemplates(servers: Working[], isTogether: boolean): string {
  return servers
    .map((server) => {
      const { id, call } = server
      const peers = servers.filter(
        (other) => other === server || (!isTogether && call && isDeepStrictEqual(other.call, call)),
      )
      if (peers[0] !== server) return ''
      const isOnAll = peers.length === servers.length
      const reach = isTogether ? { server: id } : isOnAll ? {} : { arms: ['baseline', ...peers.map((peer) => peer.id)] }
      const suffix = isOnAll ? '' : `_on_${id}`
      if (call) return callTask(`call_${toId(call.tool)}${suffix}`, call, reach)
      return gapTask(`todo${suffix}`, server, reach, isTogether ? 'together' : id)
    })
    .join('')
}

function opening(id: string, arms: string[] | undefined, request: string): string {
  return `    defineTask({
      id: ${literal(id)},
      tier: 1,
${arms ? `      applicableArms: ${literal(arms)},\n` : ''}      setup: () => ({}),
      prompt: () => ${literal(request)},`
}

function callSource({ tool, input }: Call, server: string | undefined): string {
  return `await agent.call(${literal(tool)}, ${literal(input)}${server ? `, { server: ${literal(server)} }` : ''})`
}

function callTask(id: string, call: Call, { server, arms }: Reach): string {
  const tool = server ? `${call.tool} of the server ${server}` : call.tool
  const request = `Call the tool ${tool} with the arguments ${JSON.stringify(call.input)}, and save what it returns in answer.txt.`
  const answered = server
    ? `({ server, result }) => server === ${literal(server)}`
    : '({ underTest, result }) => underTest'
  return `${opening(id, arms, request)}
      script: async ({ agent }) => {
        const result = ${callSource(call, server)}
        await agent.write('answer.txt', result.text)
      },
      successCheck: ({ toolCalls, files }) => ({
        'the server answered': toolCalls.some(${answered} && result?.isError === false),
        'the answer is saved': files.names.includes('answer.txt'),
      }),
    }),
`
}

/** It runs as it is, and calls nothing of the server. With no tool to name, a baseline would pass it too. */
function gapTask(id: string, { tools, draft }: Working, { server, arms }: Reach, arm: string): string {
  const request = `Save the names of the tools of ${server ? `the server ${server}` : 'your MCP server'} in answer.txt.`
  const own = server ? `.filter(({ server }) => server === ${literal(server)})` : ''
  const check = draft
    ? `'the model is told of the tools': files.text('answer.txt')?.includes(${literal(draft.tool)})`
    : `'the answer is saved': files.names.includes('answer.txt')`
  return `    // TODO: no harmless call was found, so this task calls no tool yet. Fill in its prompt, its call and its check.
${opening(id, tools.length > 0 ? arms : [arm], request)}
      script: async ({ agent }) => {
${draft ? `        // TODO: const result = ${callSource(draft, server)}\n` : ''}        const tools = agent.tools()${own}
        await agent.write('answer.txt', tools.map(({ name }) => name).join('\\n'))
      },
      successCheck: ({ files }) => ({
        ${check},
      }),
    }),
`
}
