// The guard process. It owns a worker's children and temp folder, and removes both when the worker goes away, however
// that happens.

import type { ChildProcess } from 'node:child_process'
import { spawn } from 'node:child_process'
import { rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { monotonicNow } from './clock.ts'
import { GRACE_MS, stopGroup } from './group.ts'
import type { Command, GuardEvent, GuardRequest } from './protocol.ts'

const TEARDOWN_MS = 4000
const STDERR_CHARACTERS = 64 * 1024

const children = new Map<number, { child: ChildProcess; stop(): Promise<void> }>()
/** Commands to run at the end, unless the worker gets to spawn them itself. */
const deferred = new Map<number, Command>()
const [tempDir = ''] = process.argv.slice(2)

function send(event: GuardEvent, sent = (): void => {}): void {
  process.send?.(event, sent)
}

async function run(id: number, { command, args, env, cwd }: Command): Promise<void> {
  const at = monotonicNow()
  const child = spawn(command, args, { env, cwd, detached: true })
  let stopping: Promise<void> | undefined
  const stop = (): Promise<void> => (stopping ??= stopGroup(child.pid))
  children.set(id, { child, stop })
  send({ type: 'spawned', id, at, pid: child.pid })

  let stderr = ''
  child.stdin?.on('error', () => {})
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr += text
    // Cut at a line's end, so that no secret is left as a tail that redaction cannot know.
    if (stderr.length > STDERR_CHARACTERS) stderr = stderr.slice(-STDERR_CHARACTERS / 2).replace(/^.*/, '…')
  })
  // Output is stamped here because this process is idle, while the worker's loop is busy with other trials.
  child.stdout?.on('data', (chunk: Buffer) => {
    child.stdout?.pause()
    send({ type: 'output', id, at: monotonicNow(), chunk }, () => child.stdout?.resume())
  })

  const closed = new Promise((resolve) => child.on('close', resolve))
  const error = await new Promise<string | null>((resolve) => {
    child.on('exit', () => resolve(null)).on('error', ({ message }) => resolve(message))
  })
  await stop()
  // A descendant that left the group could hold the pipes open for ever.
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
  children.delete(id)
  deferred.delete(id)
  send({ type: 'exited', id, exit: { code: child.exitCode, signal: child.signalCode, error, stderr } })
}

function serve(request: GuardRequest): void {
  const { id } = request
  const entry = children.get(id)
  if (request.type === 'stop') entry?.stop()
  else if (request.type === 'write') entry?.child.stdin?.[request.end ? 'end' : 'write'](request.text)
  else if (request.type === 'defer') deferred.set(id, request)
  else {
    run(id, request).catch((error) =>
      send({ type: 'exited', id, exit: { code: null, signal: null, error: String(error), stderr: '' } }),
    )
  }
}

async function removeAll(): Promise<void> {
  const stopAll = (): Promise<unknown> => Promise.all([...children.values()].map(({ stop }) => stop()))
  const hadChildren = children.size > 0
  await stopAll()
  const teardowns = Promise.allSettled([...deferred].map(([id, command]) => run(id, command)))
  // A browser has a group of its own, and writes to its profile while it follows its parent out.
  await Promise.all([Promise.race([teardowns, sleep(TEARDOWN_MS)]), sleep(hadChildren ? 1000 : 0)])
  await stopAll()
  rmSync(tempDir, { recursive: true, force: true, maxRetries: 5 })
  process.exit()
}

let shuttingDown: Promise<void> | undefined
const shutDown = (): Promise<void> => (shuttingDown ??= removeAll())

process.on('message', serve)
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, shutDown)
if (process.connected) send({ type: 'ready' })
else shutDown()
