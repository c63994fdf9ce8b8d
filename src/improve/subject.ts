import { dirname } from 'node:path'
import { resolveAgent } from '../agents/registry.ts'
import type { PlannedArm, Stage } from '../core/plan.ts'
import { type Definition, hasOwnServer, type ResolvedArm } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import { ARMS_OWN, type RunRequest } from '../core/settings.ts'
import type { ListedTool } from '../core/tap-hooks.ts'
import type { OpenArm } from '../engine/gates/on-arms.ts'
import { onArms } from '../engine/gates/on-arms.ts'
import { planJudge } from '../engine/run/matrix.ts'
import { makeStage } from '../engine/run/plan.ts'
import type { Harness } from '../engine/run/run.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { settle } from '../load/settings.ts'
import { UsageError } from '../system/errors.ts'
import { withClient } from '../tools/mcp/client.ts'

/** The one arm that `improve` or `draft` works on, staged alone. */
export interface Subject {
  name: string
  arm: ResolvedArm
  stage: Stage
  /** Its agent and model, with no tools. */
  asked(model?: string): PlannedArm
}

export function chooseSubject({ experiment, file, root }: Definition, request: RunRequest): Subject {
  const settings = settle(experiment, request)
  const served = Object.entries(experiment.arms).filter(
    ([name, arm]) => settings.arms.includes(name) && hasOwnServer(arm) && !arm.shell,
  )
  const [name, arm] = (served.length === 1 ? served[0] : served.find(([one]) => one === 'today')) ?? []
  if (name === undefined || !arm) {
    const names = Object.entries(experiment.arms).flatMap(([one, each]) =>
      hasOwnServer(each) && !each.shell ? one : [],
    )
    throw new UsageError(`Name one arm that has a server, with --arms. Choose from: ${names.join(', ') || 'none'}`)
  }
  const stage = makeStage(
    { ...experiment, arms: { [name]: arm }, tools: 'own', expect: undefined },
    { root, dir: dirname(file), env: readEnvironment(root) },
    { ...request, arms: undefined, run: settings.run },
  )
  const [planned] = stage.arms
  if (!planned || [SCRIPTED, ARMS_OWN].includes(planned.model))
    throw new UsageError('This takes a live model, and costs money. Name one with --model.')
  const asked = (model = planned.model): PlannedArm => ({
    ...planJudge(stage.experiment, stage.settings),
    // An agent that brings its own model can ask no other.
    ...(planned.agent.model && model !== planned.model
      ? { agent: resolveAgent(settings.agent) }
      : { agent: planned.agent }),
    model,
    timeoutS: planned.timeoutS,
  })
  return { name, arm, stage, asked }
}

/** What a server offers, by its own names. */
export interface Offer {
  name: string
  /** Its name for itself. */
  title: string
  instructions: string
  tools: ListedTool[]
}

/** Starts the staged arm's servers and lists their tools. It calls none, and costs nothing. */
export function listOffers(run: Harness): Promise<Offer[]> {
  return onSubject(run, async ({ arm, servers, workspace }) => {
    const offers: Offer[] = []
    for (const server of servers) {
      const caller = { server, hooks: arm.tap, workspace, capabilities: arm.agent.capabilities ?? {} }
      offers.push(
        await withClient(run, caller, async (client) => ({
          name: server.name,
          title: client.getServerVersion()?.name ?? '',
          instructions: client.getInstructions() ?? '',
          tools: client.getServerCapabilities()?.tools
            ? JSON.parse(JSON.stringify((await client.listTools()).tools))
            : [],
        })),
      )
    }
    return offers
  })
}

/** Opens the staged arm's servers afresh for `work`. */
export async function onSubject<T>(run: Harness, work: (open: OpenArm) => Promise<T>): Promise<T> {
  const { results, problems } = await onArms(run, run.arms, work)
  if (problems.length > 0) throw new UsageError(problems.join('\n'))
  return Object.values(results)[0] as T
}
