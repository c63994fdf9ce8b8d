import { setMaxListeners } from 'node:events'
import type { AgentContext } from '../../core/agent.ts'
import type { AgentEvent, EndEvent } from '../../core/events.ts'
import { WHOLE } from '../../core/events.ts'
import { describeError } from '../../system/errors.ts'
import { createFetch } from '../../system/network/fetch.ts'
import { isObject, objectIn } from '../../system/text/json.ts'
import { textIn } from '../dialects/dialect.ts'
import { ApiFailure, endOn, withRetries } from '../dialects/failures.ts'
import { loadPeer } from '../peers.ts'
import { createToolFinder, nameForModel } from '../tool-names.ts'
import { ask, readUsage, resultPart } from './ask.ts'
import type { Connection } from './connection.ts'
import { connect } from './connection.ts'
import { fileTools } from './files.ts'
import type { ApiAgentOptions } from './options.ts'
import type { ReachedModel } from './providers.ts'
import { reachModel } from './providers.ts'
import { resourceTools } from './resources.ts'
import type { Sdk, SdkCall, SdkMessage, SdkReply } from './sdk.ts'
import { SDK } from './sdk.ts'
import { listSkills, skillTool } from './skills.ts'
import type { LoopTool, Output } from './tool.ts'
import { refusal, SKILL, toolName } from './tool.ts'

const DEFAULT_STEPS = 100

/** One trial: connects, and then asks the model and runs its calls until it makes none and the user says no more. */
export async function* runLoop(context: AgentContext, options: ApiAgentOptions): AsyncGenerator<AgentEvent> {
  const { servers, signal } = context
  setMaxListeners(0, signal)
  const fetch = createFetch(context.env, signal)
  const reached = (!context.model.scripted && ownModel(options)) || reachModel(context, fetch)
  const tried = await Promise.all(servers.map((server) => connect(server, context, fetch).catch(() => null)))
  const connections = tried.filter((connection) => connection !== null)
  try {
    const files = fileTools(context.workDir)
    const own = [
      ...context.builtIns.map((tool) => files[tool]),
      ...(context.followsUp ? resourceTools(connections) : []),
      ...(context.skills.length > 0 ? [skillTool(context.skills)] : []),
    ]
    const listTools = async (): Promise<Map<string, LoopTool>> => {
      const served = await Promise.all(connections.map(({ tools }) => tools()))
      return new Map([...own, ...served.flat()].map((tool) => [nameForModel({ toolName }, tool), tool]))
    }
    yield {
      type: 'start',
      tools: [...(await listTools()).values()].map(({ server, tool }) => ({ server, tool })),
      unconnected: servers.filter((_, index) => !tried[index]).map(({ name }) => name),
      passesOn: { instructions: WHOLE, descriptions: WHOLE },
    }
    yield yield* converse(context, reached, writeSystemPrompt(context, connections), listTools, options)
  } finally {
    await Promise.all(connections.map(({ close }) => close()))
  }
}

function ownModel({ model, provider }: ApiAgentOptions): ReachedModel | undefined {
  const vendor = /^(anthropic|openai|google)\./.exec(model?.provider ?? '')?.[1]
  return model && { model, provider: provider ?? vendor, settings: 'the model that apiAgent was given' }
}

function writeSystemPrompt(
  { workDir, builtIns, skills, systemPrompt }: AgentContext,
  connections: Connection[],
): string {
  return [
    'Do what the user asks, with the tools that you have. When you are done, reply without calling a tool.',
    builtIns.length > 0 && `Your work folder is ${workDir}.`,
    ...connections.map(({ name, client }) => {
      const instructions = client.getInstructions()
      return instructions && `Instructions from the server "${name}":\n${instructions}`
    }),
    skills.length > 0 && listSkills(skills),
    systemPrompt,
  ]
    .filter(Boolean)
    .join('\n\n')
}

async function* converse(
  context: AgentContext,
  { model, provider, endpoint, settings }: ReachedModel,
  system: string,
  listTools: () => Promise<Map<string, LoopTool>>,
  { maxSteps = DEFAULT_STEPS, maxOutputTokens, temperature, seed }: ApiAgentOptions,
): AsyncGenerator<AgentEvent, EndEvent> {
  const { signal, elapsedMs } = context
  const sdk = loadPeer<Sdk>(SDK, context.root)
  const findTool = createToolFinder({ toolName }, context.servers)
  const messages: SdkMessage[] = [{ role: 'user', content: context.prompt }]
  // Without a limit, the SDK warns at every request that it does not know the scripted model.
  const limit = maxOutputTokens ?? (context.model.scripted ? 4096 : undefined)
  const sampling = context.model.scripted ? {} : { temperature, seed }

  for (let step = 1; step <= maxSteps; step++) {
    const tools = await listTools()
    const question = { system, messages, tools, maxOutputTokens: limit, sampling, replySchema: context.replySchema }
    const reply = yield* withRetries(() => ask(sdk, model, question, signal), signal)
    if (reply instanceof ApiFailure) return endOn(reply, settings)

    const usage = readUsage(reply.usage)
    yield { type: 'reply', contextTokens: reply.usage.inputTokens }
    for (const part of reply.content) if (part.type === 'text' && part.text) yield { type: 'message', text: part.text }
    const calls = reply.content.filter((part) => part.type === 'tool-call')
    // Some endpoints use an id again in a later reply.
    const idOf = (index: number): string => `call_${step}_${index + 1}`
    for (const [index, { toolName: name, input }] of calls.entries()) {
      const { server, tool } = tools.get(name) ?? findTool(name)
      const { skill, file } = name === SKILL ? objectIn(input) : {}
      const loads = file ? undefined : textIn(skill)
      yield { type: 'call', id: idOf(index), server, tool, name, input: objectIn(input), skill: loads }
    }
    if (usage) yield { type: 'usage', ...usage, model: reply.response.modelId, provider, endpoint }
    messages.push(...reply.response.messages.filter(({ role }) => role === 'assistant'))
    if (calls.length === 0) {
      const end = endAt(reply)
      const followUp = end.outcome === 'finished' ? context.nextMessage?.() : undefined
      if (followUp === undefined) return end
      messages.push({ role: 'user', content: followUp })
      continue
    }

    const running = calls.map(async (call) => ({ call, output: await perform(call, tools), atMs: elapsedMs() }))
    const content = []
    for (const [index, result] of running.entries()) {
      const { call, output, atMs } = await result
      yield {
        type: 'result',
        id: idOf(index),
        text: output.text,
        isError: output.isError,
        refused: output.refused,
        atMs,
      }
      content.push(resultPart(call, output, model))
    }
    messages.push({ role: 'tool', content })
  }
  return { type: 'end', outcome: 'budget', text: `The model had not finished after ${maxSteps} replies.` }
}

/** A malformed call is the model's mistake. It is told, and may try again. */
async function perform({ toolName: name, input, invalid }: SdkCall, tools: Map<string, LoopTool>): Promise<Output> {
  const tool = tools.get(name)
  if (!tool) return refusal(`There is no tool named ${name}.`)
  if (invalid || !isObject(input) || Array.isArray(input)) return refusal('The arguments are not a JSON object.')
  return tool.call(objectIn(input)).catch((error) => ({ text: describeError(error), isError: true }))
}

function endAt({ finishReason, rawFinishReason = finishReason }: SdkReply): EndEvent {
  return ['length', 'content-filter', 'error', 'tool-calls'].includes(finishReason)
    ? { type: 'end', outcome: 'model-failed', text: `Its reply ended with: ${rawFinishReason}` }
    : { type: 'end', outcome: 'finished' }
}
