// The guard process. It owns a worker's children and temp folder, and removes both when the worker goes away, however
// that happens. It is JavaScript with checked JSDoc types because Node 20 must start it as it is, and fast.

/** @import { ChildProcess } from 'node:child_process' */
/** @import { Command, GuardEvent, GuardRequest } from './protocol.ts' */
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import spawn from 'cross-spawn'

const GRACE_MS = 5000
const TEARDOWN_MS = 4000
const STDERR_CHARACTERS = 64 * 1024

/** @type {Map<number, { child: ChildProcess, stop: () => Promise<void> }>} */
const children = new Map()
/** Commands to run at the end, unless the worker gets to spawn them itself. @type {Map<number, Command>} */
const deferred = new Map()
const tempDir = realpathSync(mkdtempSync(join(tmpdir(), 'trials-')))

const now = () => Number(process.hrtime.bigint() / 1000n) / 1000

/** @type {(event: GuardEvent, sent?: () => void) => void} */
const send = (event, sent = () => {}) => void process.send?.(event, sent)

/** @type {(pid: number, signal: NodeJS.Signals | 0) => boolean} */
const signalGroup = (pid, signal) => {
  try {
    return process.kill(-pid, signal)
  } catch {
    return false
  }
}

/** @type {(pid: number | undefined) => Promise<void>} */
const stopGroup = async (pid) => {
  if (pid === undefined || !signalGroup(pid, 'SIGTERM')) return
  const deadline = now() + GRACE_MS
  while (now() < deadline) {
    await sleep(10)
    if (!signalGroup(pid, 0)) return
  }
  signalGroup(pid, 'SIGKILL')
}

/** @type {(id: number, command: Command) => Promise<void>} */
const run = async (id, { command, args, env, cwd }) => {
  const at = now()
  const child = spawn(command, args, { env, cwd, detached: true })
  /** @type {Promise<void> | undefined} */
  let stopping
  const stop = () => (stopping ??= stopGroup(child.pid))
  children.set(id, { child, stop })
  send({ type: 'spawned', id, at })

  let stderr = ''
  child.stdin?.on('error', () => {})
  child.stderr?.setEncoding('utf8').on('data', (text) => {
    stderr += text
    // Cut at a line's end, so that no secret is left as a tail that redaction cannot know.
    if (stderr.length > STDERR_CHARACTERS) stderr = stderr.slice(-STDERR_CHARACTERS / 2).replace(/^.*/, '…')
  })
  // Output is stamped here because this process is idle, while the worker's loop is busy with other trials.
  child.stdout?.on('data', (chunk) => {
    child.stdout?.pause()
    send({ type: 'output', id, at: now(), chunk }, () => child.stdout?.resume())
  })

  const closed = new Promise((resolve) => child.on('close', resolve))
  /** @type {string | null} */
  const error = await new Promise((resolve) => {
    child.on('exit', () => resolve(null)).on('error', ({ message }) => resolve(message))
  })
  await stop()
  // A descendant that left the group could hold the pipes open for ever.
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
  children.delete(id)
  deferred.delete(id)
  send({ type: 'exited', id, exit: { code: child.exitCode, signal: child.signalCode, error, stderr } })
}

/** @type {Promise<void> | undefined} */
let shuttingDown

const shutDown = () =>
  (shuttingDown ??= (async () => {
    const stopAll = () => Promise.all([...children.values()].map(({ stop }) => stop()))
    const hadChildren = children.size > 0
    await stopAll()
    const teardowns = Promise.allSettled([...deferred].map(([id, command]) => run(id, command)))
    // A browser has a group of its own, and writes to its profile while it follows its parent out.
    await Promise.all([Promise.race([teardowns, sleep(TEARDOWN_MS)]), sleep(hadChildren ? 1000 : 0)])
    await stopAll()
    rmSync(tempDir, { recursive: true, force: true, maxRetries: 5 })
    process.exit()
  })())

process.on('message', (/** @type {GuardRequest} */ request) => {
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
})
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, shutDown)
if (process.connected) send({ type: 'ready', tempDir })
else shutDown()
