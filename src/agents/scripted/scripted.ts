import type { DialectName } from '../../core/agent.ts'
import type { ModelRequest, ModelTool } from '../../core/model-request.ts'
import type { ModelInput } from '../../core/record.ts'
import type { ScriptAgent } from '../../core/script.ts'
import type { LoopbackServer } from '../../system/process/loopback.ts'
import { anthropicMessages } from '../dialects/anthropic.ts'
import type { Dialect } from '../dialects/dialect.ts'
import { googleGenerateContent } from '../dialects/google.ts'
import { openaiResponses } from '../dialects/openai.ts'
import { createToolFinder } from '../tool-names.ts'
import { Conversation } from './conversation.ts'
import { serveModel } from './endpoint.ts'
import type { Mask } from './input.ts'
import { InputRecorder } from './input.ts'
import { deferredTools } from './request.ts'
import type { ScriptHost } from './script-agent.ts'
import { createScriptAgent } from './script-agent.ts'
import { openToolbox } from './toolbox.ts'

/** What an agent is to send as its key. The scripted model accepts any. */
export const SCRIPTED_KEY = 'scripted-model-key'

/** How tokens.ts counts. Trials that were counted in different ways are never compared. */
export const TOKEN_COUNTING = 'the o200k vocabulary, and images by their size'

/** It takes 0.3 s to load, which falls on the gates' first request and so on no trial. */
export const loadCounter = async (): Promise<(content: unknown) => number> => (await import('./tokens.ts')).countContent

const DIALECTS: Record<DialectName, Dialect> = {
  'anthropic-messages': anthropicMessages,
  'openai-responses': openaiResponses,
  'google-generate-content': googleGenerateContent,
}

export interface Playing {
  /** `say` puts words before the next reply's calls. */
  play(agent: ScriptAgent, say: (text: string) => void): unknown
  /** Whether calls that are made side by side go out in one reply. */
  isParallel?: boolean
  masks: Mask[]
  /** The name that the agent is given for its model, in the place of the arm's. Some offer tools by that name. */
  model?: string
  /** Whether to fill `requests` and `lookedUp`. */
  keepsRequests?: boolean
  onRequest?(request: ModelRequest): void
}

export interface ScriptedModel extends LoopbackServer {
  input: ModelInput
  /** Unmasked, in order, and in one shape for every dialect. */
  requests: ModelRequest[]
  /** The tools that the first request leaves out, as the model reads them once it has looked them up. */
  lookedUp: ModelTool[]
  /** Whether the first request held the servers' tools back; null before it. */
  deferred(): boolean | null
}

/** A loopback endpoint that plays one script to one agent. */
export async function startScriptedModel(playing: Playing, host: ScriptHost): Promise<ScriptedModel> {
  const { play, masks, keepsRequests } = playing
  const { scripting } = host
  const dialect = DIALECTS[scripting.api]
  const findTool = createToolFinder(host.agent, host.servers)
  const recorder = new InputRecorder(masks, { ...scripting, isOwnTool: (name) => findTool(name).server === null })
  const kept: Pick<ScriptedModel, 'requests' | 'lookedUp'> = { requests: [], lookedUp: [] }
  const conversation = new Conversation(async (modelSide, say) => {
    const toolbox = await openToolbox(modelSide, scripting)
    if (keepsRequests) kept.lookedUp.push(...((await toolbox.lookUpAll?.()) ?? []))
    return play(createScriptAgent(toolbox, host, modelSide), say)
  }, playing.isParallel)
  let deferred: boolean | null = null
  let turn = 0

  const count = async (body: unknown, path: string): Promise<object> => {
    const { system, tools, messages } = dialect.readRequest(body, path)
    return dialect.writeCount((await loadCounter())([system, tools, messages.map(({ content }) => content)]))
  }
  const converse = async (body: unknown, path: string): Promise<string | object> => {
    const countContent = await loadCounter()
    const request = dialect.readRequest(body, path)
    const answer = conversation.answer(request)
    if (!answer) throw new Error('The scripted model got a request that is no part of the conversation.')
    playing.onRequest?.(request)
    if (keepsRequests) kept.requests.push(request)
    // Below its threshold the automatic mode still announces tools as deferred, and sends them whole all the same.
    deferred ??=
      scripting.defers?.(request) ??
      deferredTools(request, scripting).some((name) => !request.tools.some((tool) => tool.name === name))
    const inputTokens = recorder.add(request, countContent)
    const blocks = await answer
    const outputTokens = countContent(JSON.parse(recorder.mask(blocks)))
    return dialect.writeReply({ blocks, request, turn: ++turn, inputTokens, outputTokens })
  }
  const server = await serveModel(dialect, { converse, count })
  return { ...server, ...kept, input: recorder.input, deferred: () => deferred }
}
