import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { NO_TOOLS, prepareCommand, type Surface } from '../../src/agents/claude-code/command.ts'
import { scriptedAccess } from '../../src/agents/claude-code/credentials.ts'
import { findAgent } from '../../src/agents/claude-code/executable.ts'
import { TranscriptParser } from '../../src/agents/claude-code/parser.ts'
import { type Call, callsOf, type Transcript } from '../../src/agents/transcript.ts'
import { readEnvironment } from '../../src/config/dotenv.ts'
import { checkOverlap } from '../../src/gates/overlap.ts'
import { presentCalls } from '../../src/grading/evidence.ts'
import { loadDefinition } from '../../src/loader/load.ts'
import { Cleanups } from '../../src/process/cleanups.ts'
import { listenOnLoopback } from '../../src/process/loopback.ts'
import type { Command } from '../../src/process/protocol.ts'
import type { PlannedTrial } from '../../src/run/matrix.ts'
import { makePlan } from '../../src/run/plan.ts'
import { withRig } from '../../src/run/with-rig.ts'
import { Conversation } from '../../src/scripted/conversation.ts'
import { streamReply } from '../../src/scripted/reply.ts'
import { requestSchema } from '../../src/scripted/request.ts'
import { createScriptAgent } from '../../src/scripted/script-agent.ts'
import { writeBrief } from '../../src/trial/brief.ts'
import { provision, type Sandbox } from '../../src/trial/provision.ts'
import type { Rig } from '../../src/trial/rig.ts'
import type { Cost } from '../measure.ts'
import type { Variables } from '../project.ts'

interface Ready {
  command: Command
  prompt: string
  world: Sandbox['world']
}

type Stream = { line: string; receivedMs: number }[]

export interface Loop {
  file: string
  root: string
  env: Variables
  /** Whether each task's own `setup`, `observe` and cleanup run under the clock too. */
  withWorlds?: boolean
}

/**
 * An experiment's CLI calls and nothing else. Servers, worlds and commands are made before the clock starts, and no
 * gate, guard, mask, grader, record or report runs under it. Returns the time, and each trial's tool calls.
 */
export async function bareLoop({ file, root, env, withWorlds }: Loop): Promise<Cost & { calls: Call[][] }> {
  const plan = makePlan(await loadDefinition(file, root), readEnvironment(root, env), 'bare')
  return withRig(plan, async (rig) => {
    const { surfaces } = await checkOverlap(rig)
    const cleanups = new Cleanups(60)
    try {
      const queue: (() => Promise<Stream>)[] = []
      for (const trial of plan.trials) {
        const surface = surfaces[trial.arm.name] ?? NO_TOOLS
        const ready = withWorlds ? null : await prepare(rig, trial, surface, cleanups)
        queue.push(() => (ready ? readStream(ready) : liveThrough(rig, trial, surface)))
      }
      const streams: Stream[] = []
      const lane = async (): Promise<void> => {
        for (let next = queue.shift(); next; next = queue.shift()) streams.push(await next())
      }
      const startedAt = performance.now()
      await Promise.all(Array.from({ length: plan.settings.concurrency }, lane))
      const ms = performance.now() - startedAt
      return { ms, peakMb: null, calls: streams.map((stream) => callsOf(parse(stream))) }
    } finally {
      await cleanups.run()
    }
  })
}

async function liveThrough(rig: Rig, trial: PlannedTrial, surface: Surface): Promise<Stream> {
  const cleanups = new Cleanups(60)
  try {
    const ready = await prepare(rig, trial, surface, cleanups)
    const stream = await readStream(ready)
    await trial.task.observe?.({ ...ready.world, toolCalls: presentCalls(parse(stream)) })
    return stream
  } finally {
    await cleanups.run()
  }
}

async function prepare(rig: Rig, trial: PlannedTrial, surface: Surface, cleanups: Cleanups): Promise<Ready> {
  const sandbox = await provision(rig, trial, cleanups)
  const { workspace, world, fixture, server } = sandbox
  const { prompt, env } = await writeBrief(rig, trial.task, sandbox)
  const serverName = rig.plan.experiment.name
  const conversation = new Conversation(async (channel) => {
    const agent = createScriptAgent(channel, serverName, workspace.workDir)
    return trial.script?.play({ given: world.given, fixtureUrl: fixture?.url ?? '', agent })
  })
  let turn = 0
  const model = await listenOnLoopback(async (incoming, outgoing) => {
    const request = requestSchema.safeParse(await json(incoming).catch(() => null)).data
    const reply = request && !incoming.url?.includes('count_tokens') && (await conversation.answer(request))
    if (!reply) outgoing.writeHead(404).end()
    else outgoing.setHeader('content-type', 'text/event-stream').end(streamReply(reply, ++turn, request.model, 1, 1))
  })
  cleanups.add(model.close)
  const command = prepareCommand({
    executable: findAgent(rig.plan),
    workspace,
    arm: trial.arm,
    serverName,
    endpoint: server?.endpoint ?? null,
    surface,
    access: scriptedAccess(model.url),
    extraEnv: env,
    budgetUsd: null,
  })
  return { command, prompt, world }
}

async function readStream({ command: { command, args, env, cwd }, prompt }: Ready): Promise<Stream> {
  const child = spawn(command, args, { env, cwd, stdio: ['pipe', 'pipe', 'ignore'] })
  const stream: Stream = []
  createInterface({ input: child.stdout }).on('line', (line) => stream.push({ line, receivedMs: performance.now() }))
  child.stdin.end(prompt)
  const [code] = await once(child, 'close')
  if (code !== 0) throw new Error(`The bare loop's CLI exited with code ${code}: ${stream.at(-1)?.line}`)
  return stream
}

function parse(stream: Stream): Transcript {
  const parser = new TranscriptParser()
  for (const { line, receivedMs } of stream) parser.add({ ...JSON.parse(line), receivedMs })
  return parser.transcript
}
