import { dirname } from 'node:path'
import type { Server, ServerContext } from '../core/server.ts'
import { stdio } from '../core/server.ts'
import { SHELL, type Shell } from '../core/shell.ts'
import { createFiller } from './config/filler.ts'
import { writtenOf } from './config/from-config.ts'
import { fillBraces } from './config/variables.ts'
import { FieldError } from './problems.ts'
import type { Place } from './server-data.ts'

/** The server that stands for a shell. Variables are read when it is started. */
export function resolveShell(shell: Shell, { file, label }: Place): Server {
  const { commands, env, hosts = [], data = [], writes } = shell
  if (hosts.length > 0 && writes !== 'allow') {
    throw new FieldError(
      ['hosts'],
      `A command can change whatever is behind ${hosts.join(', ')}, and nothing can tell one that reads from one that writes. If you accept that, add writes: allow to the shell.`,
    )
  }
  const filled = (context: ServerContext): Shell => {
    const fill = createFiller(file, label, { folder: dirname(file), fill: fillBraces }, context)
    return {
      commands: commands.map(fill.text),
      env: fill.table(env),
      hosts: hosts.map(fill.text),
      data: data.map(fill.text),
    }
  }
  // This is only what a resume compares.
  const described = stdio((context) => {
    const { commands: args, env, data } = filled(context)
    return { command: SHELL, args, env, data }
  })
  return { ...described, shell: filled, written: { ...writtenOf({ env }), commands, hosts } }
}
