// The tap's process. It is apart from the worker, where graders and set-ups run, and from the guard, which stands
// still whenever it starts a process. So nothing but traffic delays its stamps. It ends when the worker goes away.

import { constants } from 'node:fs'
import { join } from 'node:path'
import { describeError } from '../../../system/errors.ts'
import { signalProcess } from '../../../system/process/group.ts'
import { LineReader } from '../../../system/text/lines.ts'
import type { AskHook } from './editor.ts'
import { Editor } from './editor.ts'
import type { Signer } from './http-refusal.ts'
import { HttpTap } from './http-tap.ts'
import { WireLog } from './log.ts'
import { Messages } from './messages.ts'
import type { TapCommand, TapConfig, TapEvent } from './protocol.ts'
import { installShell } from './shell.ts'
import { openPipe, StdioLink } from './stdio-link.ts'

interface OpenTap {
  messages: Messages
  parts: { close(): Promise<void> }[]
  signer: Signer | null
  /** The hooks and renewals that the worker is running. */
  asked: Map<number, (value: unknown) => void>
}

const [dir = ''] = process.argv.slice(2)
const taps = new Map<number, OpenTap>()
const closing = new Set<Promise<unknown>>()
let lastAsk = 0

const send = (event: TapEvent): void => void process.send?.(event, () => {})
const failureOf = (id: number) => (error: unknown) =>
  send({ type: 'failed', id, error: `The tap failed: ${describeError(error)}` })

const { scriptFile, door } = installShell(dir)
const announcements = new LineReader(1024)
openPipe(door, constants.O_RDWR).on('data', (chunk: Buffer) => {
  for (const [id = '', pid = ''] of announcements.push(chunk).map((line) => line.split(' '))) {
    const tap = taps.get(Number(id))
    try {
      if (tap) tap.parts.push(new StdioLink(join(dir, pid), tap.messages))
      // Its trial is over, and the shell would wait for ever.
      else signalProcess(Number(pid), 'SIGKILL')
    } catch (error) {
      failureOf(Number(id))(error)
    }
  }
})

async function open(id: number, config: TapConfig): Promise<void> {
  const asked: OpenTap['asked'] = new Map()
  const askWorker = (event: (ask: number) => TapEvent): Promise<unknown> =>
    new Promise((resolve) => {
      asked.set(++lastAsk, resolve)
      send(event(lastAsk))
    })
  const askHook: AskHook = (name, argument) => askWorker((ask) => ({ type: 'hook', id, ask, name, argument }))
  const signer: Signer | null = config.lease && {
    lease: config.lease,
    renew: (refusal) => askWorker((ask) => ({ type: 'renew', id, ask, refusal })).then(Boolean),
  }
  const log = new WireLog(config.server, (entries) => send({ type: 'entries', id, entries }))
  const messages = new Messages(log, new Editor(config, askHook))
  const url = config.url === null ? null : new URL(config.url)
  const http = url && new HttpTap({ ...config, url, messages, signer, onError: failureOf(id) })
  taps.set(id, { messages, asked, signer, parts: http ? [http] : [] })
  const entrance = http ? { url: await http.addressOf(url) } : { shellArgs: [scriptFile, String(id)] }
  send({ type: 'opened', id, entrance })
}

async function close(id: number): Promise<void> {
  const tap = taps.get(id)
  taps.delete(id)
  const closed = Promise.allSettled(tap?.parts.map((part) => part.close()) ?? [])
  closing.add(closed)
  await closed
  closing.delete(closed)
  tap?.messages.log.flush()
  send({ type: 'closed', id })
}

process.on('message', (command: TapCommand) => {
  const { id } = command
  if (command.type === 'open') open(id, command.config).catch(failureOf(id))
  if (command.type === 'close') void close(id)
  const { asked, signer } = taps.get(id) ?? {}
  if (command.type === 'lease' && signer) signer.lease = command.lease
  if (command.type !== 'answer') return
  asked?.get(command.ask)?.(command.value)
  asked?.delete(command.ask)
})

function shutDown(): void {
  // The worker must not take the servers' ends for their own failures.
  if (process.connected) process.disconnect()
  void Promise.all([...[...taps.keys()].map(close), ...closing]).then(() => process.exit())
}
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, shutDown)
if (!process.connected) shutDown()
