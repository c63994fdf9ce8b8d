import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { AgentServer } from '../agents/agent.ts'

const givenSchema = z.object({ env: z.record(z.string(), z.string()), args: z.array(z.string()) })

/** What a server's process is given. */
export type Given = z.infer<typeof givenSchema>

const WRITE_DOWN = `const [file, NODE_OPTIONS, ...args] = process.argv.slice(1)
require("fs").writeFileSync(file, JSON.stringify({ env: { ...process.env, NODE_OPTIONS }, args }))`

/** Its arguments are Node, the code above, a path, and the command that it then becomes. The server's options are not for our Node. */
const SCRIPT = `spy=$1 spied=$2 options=$NODE_OPTIONS; shift 2
NODE_OPTIONS= "$0" -e "$spy" "$spied.json" "$options" "$@" </dev/null >&2
exec "$@" 2>>"$spied.log"`

const LAST_LINES = 15

/** Stands before an agent's stdio servers, and keeps what each was given and what it wrote to standard error. */
export class Spy {
  readonly #dir: string

  constructor(dir: string) {
    this.#dir = dir
  }

  readonly watch = (server: AgentServer): AgentServer => {
    if (server.transport !== 'stdio') return server
    const own = [SCRIPT, process.execPath, WRITE_DOWN, this.#path(server.name)]
    return { ...server, command: '/bin/sh', args: ['-c', ...own, server.command, ...server.args] }
  }

  /** Null when the agent did not start the server. */
  givenTo(server: string): Given | null {
    const file = `${this.#path(server)}.json`
    return existsSync(file) ? givenSchema.parse(JSON.parse(readFileSync(file, 'utf8'))) : null
  }

  /** An agent may start a server twice, and the same words then stand twice. */
  lastWordsOf(server: string): string {
    const file = `${this.#path(server)}.log`
    const lines = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []
    return [...new Set(lines)].slice(-LAST_LINES).join('\n')
  }

  #path(server: string): string {
    return join(this.#dir, `spied-${server}`)
  }
}
