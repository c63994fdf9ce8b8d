import { createToolFinder } from '../agents/tool-names.ts'
import type { ScriptAgent } from '../definition/script.ts'
import type { LoopbackServer } from '../process/loopback.ts'
import type { ModelInput } from '../store/record.ts'
import { Conversation } from './conversation.ts'
import type { Converse } from './endpoint.ts'
import { serveMessages } from './endpoint.ts'
import type { Mask } from './input.ts'
import { InputRecorder } from './input.ts'
import { streamReply, wholeReply } from './reply.ts'
import { deferredTools, requestSchema } from './request.ts'
import type { ScriptHost } from './script-agent.ts'
import { createScriptAgent } from './script-agent.ts'

/** What an agent is to send as its key. The scripted model accepts any. */
export const SCRIPTED_KEY = 'scripted-model-key'

/** How tokens.ts counts. Trials that were counted in different ways are never compared. */
export const TOKEN_COUNTING = 'the o200k vocabulary, and images by their size'

/** It takes 0.4 s to load, which falls on the gates' first request and so on no trial. */
const loadCounter = async (): Promise<(content: unknown) => number> => (await import('./tokens.ts')).countContent

export interface Playing {
  play(agent: ScriptAgent): unknown
  masks: Mask[]
}

export interface ScriptedModel extends LoopbackServer {
  input: ModelInput
  /** Whether the first request held the servers' tools back; null before it. */
  deferred(): boolean | null
}

/** A loopback Messages endpoint that plays one script to one agent. */
export async function startScriptedModel({ play, masks }: Playing, host: ScriptHost): Promise<ScriptedModel> {
  const { scripting } = host
  const findTool = createToolFinder(host.agent, host.servers)
  const recorder = new InputRecorder(masks, { ...scripting, isOwnTool: (name) => findTool(name).server === null })
  const conversation = new Conversation(async (channel) => play(createScriptAgent(channel, host)))
  let deferred: boolean | null = null
  let turn = 0

  const count = async (body: string): Promise<number> => {
    const { system, tools, messages } = requestSchema.partial({ model: true }).parse(JSON.parse(body))
    return (await loadCounter())([system, tools, messages.map(({ content }) => content)])
  }
  const converse: Converse = async (body) => {
    const countContent = await loadCounter()
    const request = requestSchema.parse(JSON.parse(body))
    const answer = conversation.answer(request)
    if (!answer) throw new Error('The scripted model got a request that is no part of the conversation.')
    // Below its threshold the automatic mode still announces tools as deferred, and sends them whole all the same.
    deferred ??= deferredTools(request, scripting).some((name) => !request.tools.some((tool) => tool.name === name))
    const inputTokens = recorder.add(request, countContent)
    const reply = await answer
    const outputTokens = countContent(JSON.parse(recorder.mask(reply)))
    const parts = [reply, ++turn, request.model, inputTokens, outputTokens] as const
    return request.stream === true ? streamReply(...parts) : wholeReply(...parts)
  }
  return { ...(await serveMessages({ converse, count })), input: recorder.input, deferred: () => deferred }
}
