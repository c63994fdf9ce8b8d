import type { Mask } from '../../agents/scripted/input.ts'
import type { Playing } from '../../agents/scripted/scripted.ts'
import { originOf } from '../../core/made-from.ts'
import type { ModelRequest } from '../../core/model-request.ts'
import type { CutShort } from '../../core/record.ts'
import type { ScriptAgent } from '../../core/script.ts'
import { conform } from '../../grading/arguments.ts'
import { trialPaths } from '../../store/layout.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { inputSchemaIn } from '../../tools/mcp/surface.ts'
import { findRefusedResult, providerOf } from '../gates/provider-rules.ts'
import { Spy } from '../gates/spy.ts'
import { playRecording } from '../replay/play.ts'
import { Plays } from '../replay/plays.ts'
import type { Surroundings } from '../replay/value-map.ts'
import { keyOf } from '../run/matrix.ts'
import type { Run } from '../run/run.ts'
import type { Trial } from './equipped.ts'
import { playUser } from './follow-ups.ts'
import type { Provisions } from './provision.ts'
import type { Session } from './session.ts'
import { runSession } from './session.ts'
import type { TaskRequest } from './task-request.ts'

/** Lets the agent work, and stores its output, its events and the wire as they come. */
export async function act(
  run: Run,
  trial: Trial,
  provisions: Provisions,
  { prompt, taskEnv }: TaskRequest,
): Promise<Session> {
  const { arm, task, surface, store } = trial
  const paths = trialPaths(keyOf(trial))
  const [output, events, wire] = [
    store.openLog(paths.transcript),
    store.openLog(paths.events),
    store.openLog(paths.wire),
  ]
  const spy = new Spy(provisions.workspace.root)
  const playing = playingOf(run, trial, provisions, prompt)
  const provider = providerOf(arm.agent, undefined)
  // A scripted model takes a result that the provider would not.
  let refused: string | undefined
  const onRequest = (request: ModelRequest): void => {
    refused ??= provider && findRefusedResult(provider, request)
  }
  try {
    const session = await runSession(run, {
      arm,
      surface,
      prompt,
      taskEnv,
      workspace: provisions.workspace,
      servers: provisions.servers,
      user: playUser(task),
      plant: task.plant,
      yieldsToBudget: true,
      seat: trial.seat,
      isForeseen: isForeseen(trial),
      elicit: task.elicit && ((request) => task.elicit?.({ ...provisions.world, request })),
      model: playing ? { ...playing, onRequest } : 'live',
      adapt: spy.listen,
      logs: { output: output.append, events: events.append, wire: wire.append },
    })
    const ofServers = provisions.servers.flatMap(({ name }) => {
      const words = spy.lastWordsOf(name)
      return words ? `The server "${name}" wrote:\n${words}\n` : []
    })
    const stderr = [session.stderr, ...ofServers].filter(Boolean).join('\n')
    if (stderr !== '') store.write(paths.stderr, stderr)
    const modelInput = store.redactor.json(session.modelInput)
    if (modelInput) store.writeJson(paths.modelInput, modelInput)
    const [fixtureFault] = provisions.fixture?.faults ?? []
    const cutShort: CutShort | null = fixtureFault
      ? { cause: 'harness', reason: fixtureFault }
      : (session.cutShort ?? (refused ? { cause: 'server', reason: refused } : null))
    return { ...session, modelInput, cutShort }
  } finally {
    for (const log of [output, events, wire]) log.close()
  }
}

/** The gates have checked the calls of a task that plays its `calls`, and of a replay. A set-up may add to a server. */
function isForeseen({ script, task }: Trial): boolean {
  return script !== null && (task.playsCalls === true || script.name === 'replay') && originOf(task.setup) !== undefined
}

/** What a replay must take as new in this trial. */
export function surroundingsOf(
  { experiment }: Run,
  { arm, store, plays = new Plays() }: Trial,
  { workspace, claimed }: Provisions,
  prompt: string,
): Surroundings {
  const masks = [
    ...(experiment.masks ?? []).map((pattern): Mask => [pattern, 'masked']),
    ...(arm.agent.scripted?.masks ?? []),
  ]
  return { root: workspace.root, prompt: store.redactor.text(prompt), claimed, masks, plays }
}

function playingOf(run: Run, trial: Trial, provisions: Provisions, prompt: string): Playing | null {
  const [{ script, recorded, store }, { workspace, world, claimed, fixture }] = [trial, provisions]
  if (!script) return null
  const masks: Mask[] = [
    [workspace.root, 'folder'],
    // Agents name some of their own folders after the work folder.
    [workspace.root.replace(/[^A-Za-z0-9]/g, '-'), 'folder'],
    ...claimed.flatMap((id): Mask[] =>
      [id, id.replace(/.*\//, '')].filter((text) => text.length >= 6).map((text) => [text, 'sandbox']),
    ),
    ...(run.experiment.masks ?? []).map((pattern): Mask => [pattern, 'masked']),
  ]
  if (recorded)
    return {
      ...playRecording(recorded, surroundingsOf(run, trial, provisions, prompt), {
        agent: trial.arm.agent,
        redactor: store.redactor,
      }),
      masks,
    }
  const given = structuredClone(world.given)
  const equip = (agent: ScriptAgent): ScriptAgent => (trial.task.playsCalls ? conforming(agent, trial.surface) : agent)
  return { play: (agent) => script.play({ given, fixtureUrl: fixture?.url ?? '', agent: equip(agent) }), masks }
}

/** Sends a task's `calls` as a model would, which reads each tool's schema. */
function conforming(agent: ScriptAgent, surface: Surface): ScriptAgent {
  return {
    ...agent,
    call: (tool, input = {}, options) =>
      agent.call(tool, conform(input, inputSchemaIn(surface, { tool, server: options?.server })), options),
  }
}
