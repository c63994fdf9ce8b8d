import type { ScriptAgent } from '../definition/script.ts'
import type { LoopbackServer } from '../process/loopback.ts'
import type { ModelInput } from '../store/record.ts'
import { Conversation } from './conversation.ts'
import { serveMessages } from './endpoint.ts'
import { InputRecorder, type Mask } from './input.ts'
import { estimateTokens, streamReply } from './reply.ts'
import { deferredTools, requestSchema } from './request.ts'
import { createScriptAgent } from './script-agent.ts'

export interface ScriptedModelOptions {
  play(agent: ScriptAgent): unknown
  serverName: string
  workDir: string
  masks: Mask[]
}

export interface ScriptedModel extends LoopbackServer {
  input: ModelInput
  /** Whether the first request held the server's tools back; null before it. */
  deferred(): boolean | null
}

/** A loopback Messages endpoint that plays one script to one agent. */
export async function startScriptedModel({
  play,
  serverName,
  workDir,
  masks,
}: ScriptedModelOptions): Promise<ScriptedModel> {
  const recorder = new InputRecorder(masks)
  const conversation = new Conversation(async (channel) => play(createScriptAgent(channel, serverName, workDir)))
  let deferred: boolean | null = null
  let turn = 0

  const converse = async (body: string): Promise<string> => {
    const request = requestSchema.parse(JSON.parse(body))
    const answer = conversation.answer(request)
    if (!answer) throw new Error('The scripted model got a request that is no part of the conversation.')
    // Below its threshold the automatic mode still announces tools as deferred, and sends them whole all the same.
    deferred ??= deferredTools(request).some((name) => !request.tools.some((tool) => tool.name === name))
    const inputTokens = estimateTokens(recorder.add(request))
    const reply = await answer
    return streamReply(reply, ++turn, request.model, inputTokens, estimateTokens(recorder.mask(reply).length))
  }
  return { ...(await serveMessages(converse)), input: recorder.input, deferred: () => deferred }
}
