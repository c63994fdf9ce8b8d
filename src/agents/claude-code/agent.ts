import { PassThrough } from 'node:stream'
import { BUILT_INS } from '../../core/agent.ts'
import type { AgentEvent, StartEvent } from '../../core/events.ts'
import { describeExit } from '../../system/process/exit.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import type { BundledAgent } from '../bundled.ts'
import { findCli } from '../peers.ts'
import { createToolFinder, splitToolName } from '../tool-names.ts'
import { caveat } from './caveats.ts'
import { checkups } from './checkups.ts'
import { ownTools, prepareCommand, timeLimits } from './command.ts'
import { MODEL_SECRETS } from './credentials.ts'
import { readDeferral, readRefusedSchemas } from './debug-log.ts'
import { CLAUDE } from './executable.ts'
import { modelSettings } from './model-settings.ts'
import { endpointsOf, payer } from './payer.ts'
import { SCRIPTING } from './scripting.ts'
import { serverName, TOOL_SEARCH, toolName } from './tool-names.ts'
import { Translator } from './translate.ts'
import { takesLines, verbatim } from './verbatim.ts'

export const claudeCode: BundledAgent = {
  name: 'claude-code',
  secrets: MODEL_SECRETS,
  canaries: ['ANTHROPIC_CANARY', 'CLAUDE_CODE_CANARY'],
  supports: {
    systemPrompt: true,
    toolSearch: true,
    budget: true,
    sse: true,
    skills: true,
    followUps: true,
    builtIns: [...BUILT_INS],
  },
  capabilities: { roots: { listChanged: true }, elicitation: { form: {}, url: {} } },
  scripted: SCRIPTING,
  toolName,
  ownTools: (arm) => ownTools(arm).filter((tool) => tool !== TOOL_SEARCH || arm.toolSearch !== 'false'),
  caveat,
  timeLimits,
  payer,
  modelSettings,
  checkups,

  // Its version comes with its start, which saves starting it once more.
  check: (context) => {
    findCli(CLAUDE, context)
    return {}
  },

  async *run(context) {
    const findTool = createToolFinder({ toolName }, context.servers)
    const translator = new Translator((name) => {
      const found = findTool(name)
      return found.server === null ? splitToolName(name) : found
    })
    const endpoint = endpointsOf(context.env)[0]?.origin
    /** When the model's API was asked or last sent a piece. Null while the CLI is not waiting for it. */
    let heardAtMs: number | null = null
    const listen = (line: JsonObject): boolean => {
      const isPiece = line.type === 'stream_event'
      if (isPiece || line.status === 'requesting') heardAtMs = context.elapsedMs()
      if (objectIn(line.event).type === 'message_stop' || line.type === 'result') heardAtMs = null
      return isNoise(line)
    }
    const lines = takesLines(context) ? new PassThrough({ objectMode: true }) : undefined
    const tell = (text: string): void => {
      lines?.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: verbatim(text) } })}\n`)
    }
    tell(context.prompt)
    const cli = context.spawn({ ...prepareCommand(context), input: lines ?? context.prompt, isNoise: listen })
    const ownName = (given: string): string =>
      context.servers.find(({ name }) => serverName(name) === given)?.name ?? given
    let start: StartEvent | undefined
    let hasEnded = false
    for await (const { value } of cli) {
      for (const event of translator.translate(value)) {
        // Each message of the user's brings a start and an end. The last end has the totals of them all.
        if (event.type === 'start' && start && lines) continue
        if (event.type === 'end') {
          const followUp = event.outcome === 'finished' ? context.nextMessage?.() : undefined
          if (followUp !== undefined) {
            tell(followUp)
            continue
          }
          lines?.end()
        }
        if (event.type === 'start') {
          event.unconnected = event.unconnected?.map(ownName)
          start ??= event
        }
        hasEnded ||= event.type === 'end'
        yield event.type === 'usage' ? { ...event, endpoint } : event
      }
    }
    yield* translator.flush().map((event) => ({ ...event, endpoint }))
    if (heardAtMs !== null) yield { type: 'silence', forMs: Math.round(context.elapsedMs() - heardAtMs) }
    for (const { server, tool } of readRefusedSchemas(context))
      yield { type: 'schema-refused', server: ownName(server), tool }
    const deferred = start && !context.model.scripted ? readDeferral(start, context) : null
    if (deferred !== null) yield { type: 'deferral', deferred }
    if (!hasEnded) throw new Error(`The CLI gave no result. It ${describeExit(await cli.exited)}`)
  },
}

/** Of a reply that is still coming, only the first and the last piece hold its usage. */
function isNoise({ type, event }: JsonObject): boolean {
  return type === 'stream_event' && !['message_start', 'message_delta'].includes(String(objectIn(event).type))
}

/** The events of a trial for which only the CLI's own stream was stored. */
export function readClaudeStream(lines: unknown[]): AgentEvent[] {
  const translator = new Translator(splitToolName)
  return lines.flatMap((line) => translator.translate(line))
}
