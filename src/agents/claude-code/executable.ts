import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import which from 'which'
import { UsageError } from '../../errors/errors.ts'
import type { AgentContext } from '../agent.ts'

const PACKAGE = '@anthropic-ai/claude-code'

/** The CLI: `TRIALS_CLAUDE`, else the installed package, else PATH. */
export function findExecutable({ env, root }: Pick<AgentContext, 'env' | 'root'>): string {
  const named = env.TRIALS_CLAUDE?.trim()
  const candidates = named
    ? [resolve(root, named), ...(named.includes('/') ? [] : [named])]
    : [...installed(join(root, 'package.json')), ...installed(import.meta.url), 'claude']
  for (const candidate of candidates) {
    const found = which.sync(candidate, { path: env.PATH, nothrow: true })
    if (found) return resolve(found)
  }
  throw new UsageError(
    named
      ? `TRIALS_CLAUDE is ${JSON.stringify(named)}, which is not an executable file.\nCorrect the path, or unset it to use the installed ${PACKAGE}.`
      : `The Claude Code CLI was not found. Set TRIALS_CLAUDE to its path, or run: npm install -D ${PACKAGE}`,
  )
}

function installed(from: string): string[] {
  try {
    const require = createRequire(from)
    const { bin }: { bin: { claude: string } } = require(`${PACKAGE}/package.json`)
    return [join(dirname(require.resolve(`${PACKAGE}/package.json`)), bin.claude)]
  } catch {
    return []
  }
}
