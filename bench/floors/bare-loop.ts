import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { anthropicMessages } from '../../src/agents/dialects/anthropic.ts'
import { requestSchema } from '../../src/agents/dialects/request.ts'
import { Conversation } from '../../src/agents/scripted/conversation.ts'
import { createScriptAgent } from '../../src/agents/scripted/script-agent.ts'
import { SCRIPTED_KEY } from '../../src/agents/scripted/scripted.ts'
import { openToolbox } from '../../src/agents/scripted/toolbox.ts'
import type { Call } from '../../src/agents/transcript.ts'
import { callsOf, transcriptOf } from '../../src/agents/transcript.ts'
import type { Agent, AgentContext, AgentProcess } from '../../src/core/agent.ts'
import type { AgentEvent } from '../../src/core/events.ts'
import type { PlannedTrial } from '../../src/core/plan.ts'
import { checkOverlap } from '../../src/engine/gates/overlap.ts'
import { surveyArms } from '../../src/engine/gates/survey.ts'
import { withRun } from '../../src/engine/run/launch.ts'
import { makePlan } from '../../src/engine/run/plan.ts'
import type { Run } from '../../src/engine/run/run.ts'
import type { Provisions } from '../../src/engine/trial/provision.ts'
import { provision } from '../../src/engine/trial/provision.ts'
import { writeRequest } from '../../src/engine/trial/task-request.ts'
import { presentCalls } from '../../src/grading/evidence.ts'
import { readEnvironment } from '../../src/load/dotenv.ts'
import { loadDefinition } from '../../src/load/load.ts'
import { readSettings } from '../../src/load/request.ts'
import { Cleanups } from '../../src/system/process/cleanups.ts'
import { listenOnLoopback } from '../../src/system/process/loopback.ts'
import type { Surface } from '../../src/tools/mcp/surface.ts'
import type { Cost } from '../measure.ts'
import type { Variables } from '../project.ts'

interface Ready {
  agent: Agent
  context: AgentContext
  world: Provisions['world']
}

export interface Loop {
  file: string
  root: string
  env: Variables
  /** Whether each task's own `setup`, `observe` and cleanup run under the clock too. */
  withWorlds?: boolean
}

/**
 * An experiment's agents and nothing else. Servers and worlds are made before the clock starts, and no gate, guard,
 * tap, mask, grader, record or report runs under it. Returns the time, and each trial's tool calls.
 */
export async function bareLoop({ file, root, env, withWorlds }: Loop): Promise<Cost & { calls: Call[][] }> {
  const [definition, whole] = [await loadDefinition(file, root), readEnvironment(root, env)]
  const plan = makePlan(definition, whole, { run: 'bare', ...readSettings(definition.experiment, whole) })
  return withRun(plan, async (run) => {
    const { surfaces } = await checkOverlap(run, await surveyArms(run))
    const cleanups = new Cleanups(60)
    try {
      const queue: (() => Promise<Call[]>)[] = []
      for (const trial of plan.trials) {
        const surface = surfaces[trial.arm.name] ?? {}
        const ready = withWorlds ? null : await prepare(run, trial, surface, cleanups)
        queue.push(() => (ready ? readCalls(ready) : liveThrough(run, trial, surface)))
      }
      const calls: Call[][] = []
      const lane = async (): Promise<void> => {
        for (let next = queue.shift(); next; next = queue.shift()) calls.push(await next())
      }
      const startedAt = performance.now()
      await Promise.all(Array.from({ length: plan.settings.concurrency }, lane))
      return { ms: performance.now() - startedAt, peakMb: null, calls }
    } finally {
      await cleanups.run()
    }
  })
}

async function liveThrough(run: Run, trial: PlannedTrial, surface: Surface): Promise<Call[]> {
  const cleanups = new Cleanups(60)
  try {
    const ready = await prepare(run, trial, surface, cleanups)
    const calls = await readCalls(ready)
    await trial.task.observe?.({ ...ready.world, toolCalls: presentCalls(calls) })
    return calls
  } finally {
    await cleanups.run()
  }
}

async function prepare(run: Run, trial: PlannedTrial, surface: Surface, cleanups: Cleanups): Promise<Ready> {
  const { agent, builtIns, toolSearch, model: name } = trial.arm
  const scripting = agent.scripted
  if (!scripting) throw new Error(`${agent.name} cannot play scripts.`)
  const provisions = await provision(run, trial, cleanups)
  const { workspace, world, fixture } = provisions
  const { workDir, homeDir, tempDir, root: privateDir } = workspace
  const { prompt, taskEnv } = await writeRequest(run, trial.task, provisions)
  const servers = provisions.servers.map(({ name, endpoint }) => ({
    ...endpoint,
    name,
    tools: surface[name]?.allowed ?? [],
  }))
  const conversation = new Conversation(async (modelSide) => {
    const scriptAgent = createScriptAgent(
      await openToolbox(modelSide, scripting),
      { agent, scripting, servers, skills: [], workDir },
      modelSide,
    )
    return trial.script?.play({ given: world.given, fixtureUrl: fixture?.url ?? '', agent: scriptAgent })
  })
  let turn = 0
  const model = await listenOnLoopback(async (incoming, outgoing) => {
    const request = requestSchema.safeParse(await json(incoming).catch(() => null)).data
    const reply = request && !incoming.url?.includes('count_tokens') && (await conversation.answer(request))
    if (!reply) return void outgoing.writeHead(404).end()
    const events = anthropicMessages.writeReply({
      blocks: reply,
      request,
      turn: ++turn,
      inputTokens: 1,
      outputTokens: 1,
    })
    outgoing.setHeader('content-type', 'text/event-stream').end(events)
  })
  cleanups.add(model.close)
  const context: AgentContext = {
    prompt,
    taskEnv,
    servers,
    builtIns,
    toolSearch,
    workDir,
    homeDir,
    tempDir,
    privateDir,
    root: run.root,
    env: run.env,
    signal: run.signal,
    systemPrompt: null,
    followsUp: false,
    skills: [],
    model: { name, scripted: { url: model.url, key: SCRIPTED_KEY } },
    elapsedMs: () => performance.now(),
    launch: () => {
      throw new Error('The bare loop runs only agents that are programs.')
    },
    spawn: ({ command, args = [], env, input }) => {
      const options = { env: { ...taskEnv, ...workspace.env, ...env }, cwd: workDir }
      return readPlainly(spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] }), String(input ?? ''))
    },
  }
  return { agent, context, world }
}

/** Stamps each line as it is read, and parses none until the program has ended. */
function readPlainly(child: ChildProcessByStdio<Writable, Readable, null>, input: string): AgentProcess {
  const lines: [line: string, atMs: number][] = []
  createInterface({ input: child.stdout }).on('line', (line) => lines.push([line, performance.now()]))
  child.stdin.end(input)
  const exited = once(child, 'close').then(([code]) => ({ code, signal: null, error: null, stderr: '' }))
  return {
    exited,
    async *[Symbol.asyncIterator]() {
      const { code } = await exited
      if (code !== 0) throw new Error(`The bare loop's agent exited with code ${code}: ${lines.at(-1)?.[0]}`)
      for (const [line, atMs] of lines) yield { value: { ...JSON.parse(line), receivedMs: atMs }, atMs }
    },
  }
}

async function readCalls({ agent, context }: Ready): Promise<Call[]> {
  const events: AgentEvent[] = []
  for await (const event of agent.run(context)) events.push(event)
  return callsOf(transcriptOf(events))
}
