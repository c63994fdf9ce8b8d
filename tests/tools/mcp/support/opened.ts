import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { onTestFinished } from 'vitest'
import { http } from '../../../../src/core/server.ts'
import { Secrets } from '../../../../src/engine/run/secrets.ts'
import { Cleanups } from '../../../../src/system/process/cleanups.ts'
import { Guard } from '../../../../src/system/process/guard.ts'
import { Authorizer } from '../../../../src/tools/mcp/authorizer.ts'
import { Servers } from '../../../../src/tools/mcp/servers.ts'
import { Tap } from '../../../../src/tools/mcp/tap/tap.ts'

export function tempDir() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'login-')))
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }))
  return dir
}

/** The parts of a job that reach an HTTP server. `connect` gives a client behind a tap of its own, as a trial has. */
export async function startJob(env = {}) {
  const dir = tempDir()
  const plan = {
    experiment: { name: 'shop', arms: {}, tasks: [] },
    dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
    settings: { agent: 'claude-code', run: 'run' },
    arms: [],
  }
  const [secrets, cleanups, guard] = [new Secrets(plan), new Cleanups(30), new Guard()]
  await guard.ready()
  const tap = new Tap(guard.makeDir(), plan.env)
  cleanups.add(() => tap.close().then(() => guard.close()))
  onTestFinished(() => cleanups.run())
  const servers = new Servers(
    plan,
    guard,
    { env: plan.env, secrets: {}, findSecrets() {} },
    cleanups,
    new Authorizer({ ...plan, guard, secrets, cleanups }),
  )

  const open = async (config, options = {}) => {
    const arm = { name: 'a', servers: { shop: http(config, options) }, agent: {} }
    return (await servers.open(arm, { workspace: { stateDir: dir }, cleanups, trial: null, additions: {} }))[0]
  }
  const tapped = async (config, { hooks, ...options } = {}) => {
    const [server, wire] = [await open(config, options), []]
    let onFault
    const fault = new Promise((resolve) => {
      onFault = resolve
    })
    const { endpoint, close } = await tap.open({
      server,
      hooks,
      onEntries: (entries) => wire.push(...entries),
      onFault,
    })
    return { server, endpoint, fault, close: () => close().then(() => wire) }
  }
  const connect = async (config, options) => {
    const { server, endpoint, fault, close } = await tapped(config, options)
    const client = new Client({ name: 'test', version: '1' })
    cleanups.add(() => client.close())
    const Transport = endpoint.sse ? SSEClientTransport : StreamableHTTPClientTransport
    await client.connect(new Transport(new URL(endpoint.url), { requestInit: { headers: endpoint.headers } }))
    const call = (name) =>
      Promise.race([
        client.callTool({ name, arguments: {} }).then(({ content }) => content[0].text),
        fault.then((text) => Promise.reject(new Error(text))),
      ])
    const end = () => client.close().then(close)
    return { server, endpoint, client, call, end }
  }
  return { dir, servers, redactor: secrets.redactor, open, tapped, connect }
}
