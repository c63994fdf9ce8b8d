import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { AgentContext } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'

/** As the CLI reads one: in quotes, or up to a space or a mark that ends a phrase. */
const MENTION = /(?<!\\)@(?:"([^"\n]*)"|((?:\\.|[^\s,;!?()[\]{}."'`]|\.(?=\S))+))/g

type Setting = Pick<AgentContext, 'prompt' | 'workDir' | 'privateDir'> & { servers: { name: string }[] }

/** The CLI cannot be told to send a prompt as it is written, and reports nothing of what it puts in. */
export function refuseExpansion({ prompt, workDir, privateDir, servers }: Setting): void {
  const [command] = /^\/\s*[\w?:-]+(?=\s|$)/.exec(prompt) ?? []
  if (command) throw new UsageError(`Gemini CLI may take ${command} for a command. Begin the prompt with a word.`)
  for (const [mention, quoted, bare = ''] of prompt.matchAll(MENTION)) {
    const name = quoted ?? bare.replace(/\\(.)/g, '$1')
    const paths = [name, name.replace(/[:#]L?\d[\dL:-]*$/, '')].map((path) => resolve(workDir, path))
    const isFile = name !== '' && paths.some((path) => path.startsWith(privateDir) && existsSync(path))
    if (isFile || servers.some((server) => name.startsWith(`${server.name}:`)))
      throw new UsageError(`Gemini CLI would add the content of ${mention} to the prompt. Write it without the @.`)
  }
}
