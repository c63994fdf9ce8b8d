import { spawn } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import type { Server } from 'node:net'
import { totalmem } from 'node:os'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { stripVTControlCharacters } from 'node:util'
import { HOW_TO_CONFINE, OWN_PROC } from './bubblewrap.ts'
import { forward, listenerScript, type Route } from './hosts.ts'

/** One trial's shell, as plain data. */
export interface Confinement {
  /** The command line that confines what follows it. */
  words: string[]
  /** The names of the programs that the model is told of. */
  commands: string[]
  env: Record<string, string>
  routes: Route[]
  timeoutS: number
  /** What the model is told. */
  description: string
}

export interface Outcome {
  isError: boolean
  text: string
}

const MOST_OUTPUT = 2 ** 20
/** Of the output of a command that passed that limit. */
const MOST_SHOWN = 10_000
const MOST_PROCESSES = 512
const MOST_MEMORY = Math.min(4 * 2 ** 30, totalmem() / 2)
const LARGEST_FILE_KIB = 2 ** 20
const WATCH_MS = 25

/** Runs a command in a sandbox of its own, which ends with it, so that no process is left. Rejects if that cannot be built. */
export async function runConfined(
  { words: [program = '', ...words], env, routes, timeoutS }: Confinement,
  command: string,
  signal?: AbortSignal,
): Promise<Outcome> {
  if (command.includes('\0') || Buffer.byteLength(command) >= 2 ** 17) {
    return { isError: true, text: 'A command holds less than 128 KiB, and no zero byte.' }
  }
  const hasRoutes = routes.length > 0
  const listen = 'NODE_OPTIONS= "$2" -e "$3" || exit; exec 4>&-; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE;'
  const start = `${hasRoutes ? listen : ''} ulimit -c 0; ulimit -f ${LARGEST_FILE_KIB}; exec -a bash "$BASH" -c "$1" 2>&1`
  const ofRoutes = hasRoutes ? [process.execPath, listenerScript(routes)] : []
  // bubblewrap's own environment can be read from within, so it gets no more than the command does.
  const child = spawn(program, [...words, '--info-fd', '3', '--', 'bash', '-c', start, 'bash', command, ...ofRoutes], {
    env,
    cwd: '/',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', ...(hasRoutes ? (['ipc'] as const) : [])],
  })
  const [stdout, stderr, info] = child.stdio.slice(1) as [Readable, Readable, Readable]
  const ended = new AbortController()
  child.on('message', (index, listener) => {
    const route = routes[Number(index)]
    if (route) forward(listener as Server, route, ended.signal)
  })

  const first = text(info).then((json) => /"child-pid": (\d+)/.exec(json)?.[1])
  let why: string | undefined
  // The sandbox's first process takes all others with it. Before it is there, it would miss its parent's death.
  const stop = async (reason: string | undefined): Promise<void> => {
    why ??= reason
    const pid = reason && (await first)
    if (pid && child.exitCode === null) child.kill('SIGKILL')
  }
  const chunks: Buffer[] = []
  let bytes = 0
  stdout.on('data', (chunk: Buffer) => {
    bytes += chunk.length
    if (bytes <= MOST_OUTPUT) chunks.push(chunk)
    else void stop(`it printed more than ${MOST_OUTPUT / 2 ** 20} MiB. This is the start of that`)
  })
  const timer = setTimeout(stop, timeoutS * 1000, `it took more than ${timeoutS} s`)
  const watch = setInterval(async () => stop(findExcess(await first)), WATCH_MS)
  signal?.addEventListener('abort', () => stop('it was cancelled'), { signal: ended.signal })
  try {
    const closed = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject))
    const [code, complaint] = await Promise.all([closed, text(stderr)])
    if (code !== 0 && !why && bytes === 0 && complaint !== '') {
      throw new Error(`The shell could not be confined: ${complaint.trim()}\n${HOW_TO_CONFINE}`)
    }
    const output = Buffer.concat(chunks).toString('utf8', 0, bytes > MOST_OUTPUT ? MOST_SHOWN : undefined)
    const trouble = why ? `The command was stopped: ${why}.` : code === 0 ? '' : `Exit code ${code}`
    return {
      isError: trouble !== '',
      text: [trouble, stripVTControlCharacters(output).trimEnd()].filter(Boolean).join('\n'),
    }
  } finally {
    clearTimeout(timer)
    clearInterval(watch)
    ended.abort()
  }
}

/** The kernel's limits on processes do not bind root, and those on memory stop Node, Go and Java from starting. */
function findExcess(pid: string | undefined): string | undefined {
  const proc = `/proc/${pid}/root${OWN_PROC}`
  try {
    const pids = readdirSync(proc).filter((name) => /^\d+$/.test(name))
    if (pids.length > MOST_PROCESSES) return `it started more than ${MOST_PROCESSES} processes`
    const pages = pids.reduce((sum, one) => {
      const [, resident = 0, shared = 0] = readFileSync(`${proc}/${one}/statm`, 'utf8').split(' ').map(Number)
      return sum + resident - shared
    }, 0)
    return pages * 4096 > MOST_MEMORY
      ? `it used more than ${Math.round(MOST_MEMORY / 2 ** 20)} MiB of memory`
      : undefined
  } catch {
    // The sandbox is not built yet, or a process has just ended.
    return undefined
  }
}
