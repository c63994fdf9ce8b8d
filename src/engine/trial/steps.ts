import type { Client } from '@modelcontextprotocol/client'
import type { Endpoint } from '../../core/endpoint.ts'
import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import type { StoredEvidence } from '../../core/record.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { writes } from '../../core/writes.ts'
import { conform } from '../../grading/arguments.ts'
import { gives } from '../../grading/expected.ts'
import { describeError } from '../../system/errors.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import { excerpt } from '../../system/text/format.ts'
import { callTool, withClient } from '../../tools/mcp/client.ts'
import { KeptServer } from '../../tools/mcp/kept-server.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { textOf } from '../../tools/mcp/results.ts'
import type { Use } from '../../tools/mcp/session.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import type { Confinement } from '../../tools/shell/run-confined.ts'
import { runConfined } from '../../tools/shell/run-confined.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness, Run } from '../run/run.ts'
import { lenderOf, withBorrowed } from './borrowed.ts'
import { askForConsent } from './consent.ts'
import type { Trial } from './equipped.ts'
import type { Provisions } from './provision.ts'
import type { Session } from './session.ts'
import type { TaskRequest } from './task-request.ts'

type Made = NonNullable<StoredEvidence['after']>[number]

/** The server of an arm that a call is for. */
export function serverFor({ tool, server }: ExpectedCall, surface: Surface): string | undefined {
  const holders = Object.entries(surface).filter(([, { listed = [] }]) => listed.some(({ name }) => name === tool))
  return holders.map(([name]) => name).find((name) => name === (server ?? name))
}

/** A call of the harness's own. A failure on the way is an error result. */
export async function makeCall(client: Client, { tool, input = {} }: ExpectedCall, schema?: unknown): Promise<Made> {
  const result = await callTool(client, tool, conform(input, schema)).then(
    (sent) => ({ isError: sent.isError === true, text: textOf(sent) || JSON.stringify(sent.structuredContent ?? '') }),
    (error) => ({ isError: true, text: describeError(error) }),
  )
  return { tool, input, result }
}

/** The harness's own session with a server: past the arm's hooks and hidden tools, and with a trial's roots. */
export function withOwnClient<T>(
  run: Harness,
  server: OpenServer,
  { agent }: PlannedArm,
  workspace: Workspace,
  use: Use<T>,
): Promise<T> {
  const capabilities = { ...agent.capabilities, roots: {} }
  return withClient(
    run,
    { server: { ...server, filter: { only: [], hidden: [] }, delayMs: 0 }, hooks: undefined, workspace, capabilities },
    use,
  )
}

/** A step fails at its first line that does. Its standard error shows only then, since a complaint often repeats what `returns` asks for. */
const AS_A_STEP = `exec 2>/dev/shm/said; trap '[ $? = 0 ] || cat /dev/shm/said' EXIT; set -e; `

async function makeCommand({ signal }: Run, { tool, input = {} }: ExpectedCall, shell: Confinement): Promise<Made> {
  return { tool, input, result: await runConfined(shell, AS_A_STEP + String(input.command), signal) }
}

interface Target {
  arm: PlannedArm
  server: OpenServer
  client: Client
  listed: ListedTool
}

/** A set-up can make a server real that the gates saw as harmless. */
function makeWithConsent({ experiment, dir }: Run, step: ExpectedCall, target: Target): Promise<Made> {
  const { arm, server, client, listed } = target
  if (!server.guarded || !writes(listed)) return makeCall(client, step, listed.inputSchema)
  throw new Error(askForConsent(serverLabel(arm.name, server.name, experiment.name), server.guarded, [step.tool], dir))
}

/** On the first of some borrowed servers that has the step's tool. */
async function makeOnAny(
  run: Run,
  step: ExpectedCall,
  arm: PlannedArm,
  servers: OpenServer[],
  workspace: Workspace,
): Promise<Made | undefined> {
  for (const server of servers.filter(({ name }) => name === (step.server ?? name))) {
    if (server.confinement) return makeCommand(run, step, server.confinement)
    const made = await withOwnClient(run, server, arm, workspace, async (client) => {
      const listed = (await client.listTools()).tools.find(({ name }) => name === step.tool)
      return listed && makeWithConsent(run, step, { arm, server, client, listed: listed as ListedTool })
    })
    if (made) return made
  }
  return undefined
}

/** Makes a task's `before` and `after` calls around `work`, to the very processes that the agent gets. */
export async function withSteps(
  run: Run,
  { arm, task, surface }: Trial,
  { servers, workspace }: Provisions,
  { taskEnv }: TaskRequest,
  work: (servers: OpenServer[]) => Promise<Session>,
): Promise<Session> {
  const { before = [], after = [] } = task
  const steps = [...before, ...after]
  if (steps.length === 0 || servers.length === 0) return work(servers)
  // A shell keeps nothing but files, so it need not be the agent's own process.
  const needed = servers.filter(
    ({ name, confinement }) => !confinement && steps.some((step) => serverFor(step, surface) === name),
  )

  const [clients, kept] = [new Map<string | undefined, Client>(), new Map<string, KeptServer>()]
  const make = async (step: ExpectedCall): Promise<Made> => {
    const lender = lenderOf(step, arm, run.arms)
    const server = servers.find(({ name }) => name === serverFor(step, surface))
    const client = clients.get(server?.name)
    const listed = server && surface[server.name]?.listed?.find(({ name }) => name === step.tool)
    const made = lender
      ? await withBorrowed(run, step, lender, workspace, (lent, place) => makeOnAny(run, step, lender, lent, place))
      : server?.confinement
        ? await makeCommand(run, step, server.confinement)
        : client && listed && (await makeWithConsent(run, step, { arm, server, client, listed }))
    if (!made) throw new Error(`No server has a tool named ${step.tool}.`)
    return made
  }
  const around = async (): Promise<Session> => {
    for (const [index, step] of before.entries()) {
      const { result } = await make(step)
      if (gives(step, { result })) continue
      throw new Error(
        `Call ${index + 1} of "before", to ${step.tool}, ${result.isError ? 'failed' : 'returned something else'}: ${excerpt(result.text, 500)}`,
      )
    }
    const loans = new Cleanups(phaseTimeoutS(run))
    const lend = async (server: OpenServer): Promise<OpenServer> => {
      const bridge = await kept.get(server.name)?.lend(run.guard.makeDir(), loans)
      return bridge
        ? { ...server, cwd: null, endpoint: { ...server.endpoint, ...bridge, env: {} } as Endpoint }
        : server
    }
    const session = await Promise.all(servers.map(lend))
      .then(work)
      .finally(() => loans.run())
    const made: Made[] = []
    for (const step of after) made.push(await make(step))
    return { ...session, steps: { after: made, relayed: [...kept.keys()] } }
  }

  const { holdSession } = await import('../../tools/mcp/session.ts')
  const connect = ([server, ...others]: OpenServer[]): Promise<Session> => {
    if (!server) return around()
    const { name, endpoint, cwd, roots } = server
    const use: Use<Session> = (client) => {
      clients.set(name, client)
      return connect(others)
    }
    if (endpoint.transport === 'http') return withOwnClient(run, server, arm, workspace, use)
    const keeper = new KeptServer(run.guard)
    kept.set(name, keeper)
    const spawn: Guard['spawn'] = (command, onOutput) =>
      keeper.spawn({ ...command, env: { ...taskEnv, ...command.env }, cwd: cwd ?? command.cwd }, onOutput)
    // Every agent can go on from the older handshake.
    const caller = {
      workspace,
      roots,
      capabilities: { ...arm.agent.capabilities, roots: {} },
      prefers: 'legacy' as const,
    }
    return holdSession({ spawn }, endpoint, caller, use, run.signal)
  }
  return connect(needed)
}
