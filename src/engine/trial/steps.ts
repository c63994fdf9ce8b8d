import type { Client } from '@modelcontextprotocol/client'
import type { Endpoint } from '../../core/endpoint.ts'
import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import type { StoredEvidence } from '../../core/record.ts'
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
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness, Run } from '../run/run.ts'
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

/** Makes a task's `before` and `after` calls around `work`, to the very processes that the agent gets. */
export async function withSteps(
  run: Run,
  { arm, task, surface }: Trial,
  { servers, workspace }: Provisions,
  { taskEnv }: TaskRequest,
  work: (servers: OpenServer[]) => Promise<Session>,
): Promise<Session> {
  const { before = [], after = [] } = task
  const needed = servers.filter(({ name }) => [...before, ...after].some((step) => serverFor(step, surface) === name))
  if (needed.length === 0) return work(servers)

  const [clients, kept] = [new Map<string | undefined, Client>(), new Map<string, KeptServer>()]
  const make = (step: ExpectedCall): Promise<Made> => {
    const client = clients.get(serverFor(step, surface))
    const server = needed.find(({ name }) => name === serverFor(step, surface))
    const listed = server && surface[server.name]?.listed?.find(({ name }) => name === step.tool)
    // A set-up can make a server real that the gates saw as harmless.
    if (server?.guarded && listed && writes(listed))
      throw new Error(
        askForConsent(serverLabel(arm.name, server.name, run.experiment.name), server.guarded, [step.tool], run.dir),
      )
    if (!client) throw new Error(`No server has a tool named ${step.tool}.`)
    return makeCall(client, step, listed?.inputSchema)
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
