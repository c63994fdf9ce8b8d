import { greatest, group, groups, sum } from 'd3-array'
import { textBlock } from '../agents/dialects/request.ts'
import { countContent } from '../agents/scripted/tokens.ts'
import type { ModelTool } from '../core/model-request.ts'
import type { ListedTool } from '../core/tap-hooks.ts'
import type { Provider } from '../engine/gates/provider-rules.ts'
import { findShown, firstRequest, instructionsShown, type ShownServer } from '../engine/gates/shown.ts'
import type { Survey } from '../engine/gates/survey.ts'
import { UsageError } from '../system/errors.ts'
import { listSome } from '../system/text/format.ts'
import { adviseOnSchemas, findLookalikes } from './advice.ts'
import type { Capture } from './capture.ts'
import type { Counter } from './counting.ts'
import { findMishaps, findRefused, findRefusedElsewhere } from './faults.ts'
import { findLosses } from './losses.ts'
import { priceRequest } from './prices.ts'
import type { AgentProfile, ServerProfile, ToolProfile } from './profile.ts'
import { compareResults } from './results.ts'
import type { SampleCall } from './samples.ts'

interface Measuring {
  samples: SampleCall[]
  counter: Counter
  model: string
  /** Whose rules apply to this agent, and to each of the profile's. */
  provider: Provider | undefined
  profiled: (Provider | undefined)[]
  /** Those of the saved profile. A call to one that is gone is no mistake of the user's. */
  earlierTools: string[]
}

export async function measureAgent(
  { direct, searching, bare, answers, contextWindow }: Capture,
  { samples, counter, model, provider, profiled, earlierTools }: Measuring,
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
  const calls = await compareResults(direct, pairAnswers(direct, samples, answers, earlierTools), counter, provider)
  const all = findShown(direct)
  const refused = findRefused(direct, all, provider)
  const holders = group(
    all.flatMap(({ name: server, tools }) => tools.map(({ listed }) => ({ server, tool: listed.name }))),
    ({ tool }) => tool,
  )
  const servers: ServerProfile[] = []
  for (const shown of all) {
    const own = calls.filter(({ server }) => server === shown.name)
    const measured = await measureServer(direct, shown, counter)
    const findings = [
      ...findMishaps(direct, shown.name),
      ...(refused.get(shown.name) ?? []),
      ...findLosses(shown, agent),
      ...findLookalikes(
        shown.tools.map(({ listed }) => listed),
        holders,
      ),
      ...adviseOnSchemas(measured.tools),
      // A tool may be called many times, and its largest result stands for all.
      ...groups(
        own.flatMap(({ findings }) => findings),
        ({ kind, tool }) => `${kind} ${tool}`,
      ).flatMap(([, same]) => greatest(same, ({ savesTokens }) => savesTokens ?? 0) ?? []),
      ...findRefusedElsewhere(shown, profiled),
    ]
    servers.push({ ...measured, findings, calls: own.map(({ call }) => call) })
  }
  const prices = await priceRequest(model, tokens, counter.isEstimate)
  return {
    name: agent.name,
    version: direct.session.witnessed.start?.version ?? null,
    tokens,
    tokensWithToolSearch: searching?.session.deferred ? (await count(searching)) - baseTokens : null,
    baseTokens,
    defers: direct.session.deferred === true,
    ...prices,
    contextWindow: contextWindow ?? prices.contextWindow,
    servers: servers.sort((x, y) => y.tokens - x.tokens),
  }
}

function pairAnswers(
  { servers, session }: Survey,
  samples: SampleCall[],
  answers: Capture['answers'],
  earlierTools: string[],
): Parameters<typeof compareResults>[1] {
  return samples.flatMap((sample, index) => {
    const isCut = session.witnessed.calls.some(({ failure, isAwaited }) => failure || isAwaited)
    const answer = answers[index] ?? (isCut ? { isError: true, text: '' } : new Error('The agent ended before it.'))
    const known = servers
      .filter(({ name }) => name === (sample.server ?? name))
      .flatMap(({ introduction }) => introduction?.tools ?? [])
    if (!known.some(({ name }) => name === sample.tool)) {
      if (earlierTools.includes(sample.tool)) return []
      throw new UsageError(
        `Call ${index + 1} is to ${sample.tool}, which no server has. They have: ${listSome(
          known.map(({ name }) => name),
          50,
        )}`,
      )
    }
    if (answer instanceof Error)
      throw new UsageError(`Call ${index + 1}, to ${sample.tool}, was not made. ${answer.message}`)
    return index > answers.length ? [] : { sample, answer }
  })
}

async function measureServer(
  survey: Survey,
  shown: ShownServer,
  counter: Counter,
): Promise<Omit<ServerProfile, 'calls' | 'findings'>> {
  const surveyed = survey.servers.find(({ name }) => name === shown.name)
  const { server = 'unknown', protocol = null, handshake, span = [0, 0] } = surveyed?.introduction ?? {}
  const text = instructionsShown(shown)
  const instructions = { text, tokens: await counter.blocks(text === '' ? [] : [textBlock(text)]) }
  const tools: ToolProfile[] = []
  // Of the tools that share a name, the model gets one.
  for (const [definition, listed] of new Map(shown.tools.map((tool) => [tool.shown, tool.listed])))
    if (definition) tools.push(await measureTool(listed, definition, counter))
  return {
    name: shown.name,
    tokens: instructions.tokens + sum(tools, ({ tokens }) => tokens),
    version: server,
    protocol,
    handshake,
    startupMs: Math.round(span[1] - span[0]),
    instructions,
    tools: tools.sort((x, y) => y.tokens - x.tokens || (x.name < y.name ? -1 : 1)),
    stderr: surveyed?.stderr ?? '',
  }
}

async function measureTool({ name, inputSchema }: ListedTool, tool: ModelTool, counter: Counter): Promise<ToolProfile> {
  const { description = '', input_schema: schema } = tool
  const tokens = await counter.tool(tool)
  // A provider counts a tool as a whole, so its count is split as the estimate is.
  const share = (text = ''): number => Math.round((tokens * countContent(text)) / countContent(tool))
  return {
    name,
    tokens,
    bytes: Buffer.byteLength(JSON.stringify({ name: tool.name, description, input_schema: schema })),
    descriptionTokens: share(description),
    schemaTokens: share(JSON.stringify(schema)),
    description,
    schema,
    inputSchema,
  }
}
