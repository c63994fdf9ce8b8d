import { sum } from 'd3-array'
import { textBlock } from '../agents/dialects/request.ts'
import { countContent } from '../agents/scripted/tokens.ts'
import type { ModelTool } from '../core/model-request.ts'
import { findShown, firstRequest, instructionsShown, type ShownServer } from '../engine/gates/shown.ts'
import type { Survey } from '../engine/gates/survey.ts'
import { UsageError } from '../system/errors.ts'
import { excerpt, listSome } from '../system/text/format.ts'
import { unansweredQuestions } from '../tools/mcp/elicitations.ts'
import type { Capture } from './capture.ts'
import type { Counter } from './counting.ts'
import { findLosses } from './losses.ts'
import { priceRequest } from './prices.ts'
import type { AgentProfile, ServerProfile, ToolProfile } from './profile.ts'
import { compareResults } from './results.ts'
import type { SampleCall } from './samples.ts'

export async function measureAgent(
  { direct, searching, bare, answers }: Capture,
  samples: SampleCall[],
  counter: Counter,
  model: string,
): Promise<AgentProfile> {
  const { agent } = direct.arm
  const count = (survey: Survey): Promise<number> => {
    const request = firstRequest(survey)
    if (!request) throw new UsageError(`${agent.name} sent the model no request.`)
    // The agent has its search tool with or without these servers.
    return counter.request({
      ...request,
      tools: request.tools.filter(({ name }) => name !== agent.scripted?.search?.tool),
    })
  }
  const baseTokens = await count(bare)
  const tokens = (await count(direct)) - baseTokens
  const calls = await compareResults(direct, pairAnswers(direct, samples, answers), counter)
  const servers: ServerProfile[] = []
  for (const shown of findShown(direct)) {
    const own = calls.filter(({ server }) => server === shown.name).map(({ server: _, ...call }) => call)
    servers.push({ ...(await measureServer(direct, shown, counter)), calls: own })
  }
  return {
    name: agent.name,
    version: direct.session.witnessed.start?.version ?? null,
    tokens,
    tokensWithToolSearch: searching?.session.deferred ? (await count(searching)) - baseTokens : null,
    baseTokens,
    defers: direct.session.deferred === true,
    ...(await priceRequest(model, tokens)),
    servers: servers.sort((x, y) => y.tokens - x.tokens),
  }
}

function pairAnswers(
  { servers }: Survey,
  samples: SampleCall[],
  answers: Capture['answers'],
): Parameters<typeof compareResults>[1] {
  return samples.map((sample, index) => {
    const answer = answers[index] ?? new Error('The agent ended before it.')
    const known = servers
      .filter(({ name }) => name === (sample.server ?? name))
      .flatMap(({ introduction }) => introduction?.tools ?? [])
    if (!known.some(({ name }) => name === sample.tool)) {
      throw new UsageError(
        `Call ${index + 1} is to ${sample.tool}, which no server has. They have: ${listSome(
          known.map(({ name }) => name),
          50,
        )}`,
      )
    }
    if (answer instanceof Error)
      throw new UsageError(`Call ${index + 1}, to ${sample.tool}, was not made. ${answer.message}`)
    return { sample, answer }
  })
}

async function measureServer(
  survey: Survey,
  shown: ShownServer,
  counter: Counter,
): Promise<Omit<ServerProfile, 'calls'>> {
  const {
    server = 'unknown',
    protocol = null,
    handshake,
    span = [0, 0],
  } = survey.servers.find(({ name }) => name === shown.name)?.introduction ?? {}
  const text = instructionsShown(shown)
  const instructions = { text, tokens: await counter.blocks(text === '' ? [] : [textBlock(text)]) }
  const tools: ToolProfile[] = []
  for (const tool of shown.tools) if (tool.shown) tools.push(await measureTool(tool.listed.name, tool.shown, counter))
  return {
    name: shown.name,
    tokens: instructions.tokens + sum(tools, ({ tokens }) => tokens),
    ...{ version: server, protocol, handshake, startupMs: Math.round(span[1] - span[0]), instructions },
    tools: tools.sort((x, y) => y.tokens - x.tokens || (x.name < y.name ? -1 : 1)),
    findings: [
      ...findLosses(shown, survey.arm.agent),
      ...unansweredQuestions(survey.session.witnessed.wire)
        .filter((question) => question.server === shown.name)
        .map(({ message }) => ({
          tool: null,
          message: `A sample call asked the user, and was cancelled: ${excerpt(message, 200)}`,
        })),
    ],
  }
}

async function measureTool(name: string, tool: ModelTool, counter: Counter): Promise<ToolProfile> {
  const { description = '', input_schema: schema } = tool
  const tokens = await counter.tool(tool)
  // A provider counts a tool as a whole, so its count is split as the estimate is.
  const share = (text = ''): number => Math.round((tokens * countContent(text)) / countContent(tool))
  return {
    ...{
      name,
      tokens,
      bytes: Buffer.byteLength(JSON.stringify({ name: tool.name, description, input_schema: schema })),
    },
    ...{ descriptionTokens: share(description), schemaTokens: share(JSON.stringify(schema)), description, schema },
  }
}
