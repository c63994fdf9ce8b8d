import { loadPrices } from '../agents/prices.ts'
import type { PlannedArm } from '../core/plan.ts'
import type { ScriptAgent, ToolResult } from '../core/script.ts'
import type { TapHooks } from '../core/tap-hooks.ts'
import { onArms } from '../engine/gates/on-arms.ts'
import { type Survey, surveyArm } from '../engine/gates/survey.ts'
import { findVariantProblems } from '../engine/gates/variant.ts'
import type { Harness } from '../engine/run/run.ts'
import { UsageError } from '../system/errors.ts'
import { library } from '../system/libraries.ts'
import { objectIn } from '../system/text/json.ts'
import { findInvalidKeyword } from '../tools/mcp/schema-faults.ts'
import type { WireEntry } from '../tools/mcp/wire.ts'
import { isSpoiledAnswer } from './faults.ts'
import type { SampleCall } from './samples.ts'

/** What one agent sent the model. */
export interface Capture {
  /** With the servers, as it loads them by default or with tool search off. */
  direct: Survey
  /** With the servers under tool search; null for an agent that has no such mode. */
  searching: Survey | null
  /** With no server. */
  bare: Survey
  /** For each sample call up to one that got no answer: what the model got, or why the call could not be made. */
  answers: (ToolResult | Error)[]
  /** The context window that the agent assumes, if it says. */
  contextWindow: number | undefined
}

/** How long an agent has to notice by itself that an answer is lost. */
const PATIENCE_MS = 3000

/** Servers that did not start. */
export class OutageError extends UsageError {}

export async function capture(run: Harness, arm: PlannedArm, samples: SampleCall[], model?: string): Promise<Capture> {
  const stopper = new AbortController()
  let contextWindow: number | undefined
  let patience: NodeJS.Timeout | undefined
  let isWaiting = false
  const logs = {
    output: <T>(line: T): T => {
      contextWindow ??= arm.agent.scripted?.contextWindowIn?.(objectIn(line))
      return line
    },
    // An agent waits minutes for an answer that the tap has seen can never come.
    wire: <T>(line: T): T => {
      const entry = line as WireEntry
      if (entry.type === 'start') stdio.add(entry.server)
      const isLost =
        isSpoiledAnswer(entry) || (entry.type === 'closed' && entry.by === 'server' && stdio.has(entry.server))
      if (isWaiting && isLost) patience ??= setTimeout(() => stopper.abort(), PATIENCE_MS)
      return entry.type === 'stray' || entry.type === 'partial' ? run.secrets.redactor.json(line) : line
    },
  }
  const stdio = new Set<string>()
  const survey = async (equipped: PlannedArm, play = async (_: ScriptAgent) => {}): Promise<Survey> => {
    // A profile saves no file, and Codex gives some models no tool for that.
    const { results, problems } = await onArms(run, [{ ...equipped, builtIns: [] }], (open) =>
      surveyArm(
        run,
        { ...open, isAsShipped: true, logs, until: stopper.signal },
        { play, model, masks: [], keepsRequests: true },
      ),
    )
    const found = results[arm.name]
    if (!found) throw new OutageError(problems.join('\n').replace(`Arm "${arm.name}": `, ''))
    const outages = found.servers.flatMap(({ name, outage }) => (outage ? `The server "${name}" ${outage}` : []))
    if (outages.length > 0) throw new OutageError(outages.join('\n'))
    const mistakes = findVariantProblems(found)
    if (mistakes.length > 0) throw new UsageError(mistakes.join('\n'))
    if (found.fault) throw new UsageError(`${arm.name} failed. ${found.fault}`)
    return found
  }

  const answers: Capture['answers'] = []
  // First and alone, since its start is timed, and since some servers cannot run twice at once.
  const direct = await survey({ ...arm, tap: samples.length > 0 ? onlyThese(samples) : undefined }, async (agent) => {
    for (const { tool, input, server } of samples) {
      isWaiting = true
      answers.push(await makeCall(agent, tool, input, server))
      clearTimeout(patience)
      patience = undefined
      isWaiting = false
    }
  })
  clearTimeout(patience)
  isWaiting = false
  const [searching, bare] = await Promise.all([
    arm.agent.supports?.toolSearch ? survey({ ...arm, toolSearch: 'true' }) : null,
    // This one ends first, which leaves a core for what the figures need.
    survey({ ...arm, servers: {}, variant: undefined }).finally(prepareFigures),
  ])
  return { direct, searching, bare, answers, contextWindow }
}

function prepareFigures(): Promise<unknown> {
  findInvalidKeyword({})
  library('yaml')
  return loadPrices()
}

/** An agent may give two tools one name, and must not call the other in a sample's place. */
function onlyThese(samples: SampleCall[]): TapHooks {
  return {
    request: ({ method, params }) => {
      if (method !== 'tools/call' || samples.some(({ tool }) => tool === params.name)) return undefined
      const text = `Not called: the agent takes this name for the tool ${params.name}. Rename one of the two.`
      return { result: { isError: true, content: [{ type: 'text', text }] } }
    },
  }
}

async function makeCall(
  agent: ScriptAgent,
  ...[tool, input, server]: [string, SampleCall['input'], string | undefined]
): Promise<ToolResult | Error> {
  try {
    return await agent.attempt(tool, input, {
      server: server ?? agent.tools().find(({ name }) => name === tool)?.server,
    })
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error))
  }
}
