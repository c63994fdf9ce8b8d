import { accessSync, constants, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import { UsageError } from '../../errors/errors.ts'
import type { Plan } from '../../run/plan.ts'

const PACKAGE = '@anthropic-ai/claude-code'

/** The CLI: `TRIALS_CLAUDE`, else the installed package, else PATH. */
export function findAgent({ settings: { claude }, env, root }: Plan): string {
  const onPath = (name: string): string[] =>
    (env.PATH ?? '')
      .split(delimiter)
      .filter(Boolean)
      .map((dir) => resolve(dir, name))
  if (claude !== null) {
    const named = [resolve(root, claude), ...(claude.includes('/') ? [] : onPath(claude))].find(isExecutable)
    if (named) return named
    throw new UsageError(
      `TRIALS_CLAUDE is ${JSON.stringify(claude)}, which is not an executable file.\nCorrect the path, or unset it to use the installed ${PACKAGE}.`,
    )
  }
  const found = [...installed(join(root, 'package.json')), ...installed(import.meta.url), ...onPath('claude')].find(
    isExecutable,
  )
  if (found) return found
  throw new UsageError(
    `The Claude Code CLI was not found. Set TRIALS_CLAUDE to its path, or run: npm install -D ${PACKAGE}`,
  )
}

function installed(from: string): string[] {
  try {
    const manifest = createRequire(from).resolve(`${PACKAGE}/package.json`)
    const { bin } = z
      .object({ bin: z.object({ claude: z.string() }) })
      .parse(JSON.parse(readFileSync(manifest, 'utf8')))
    return [join(dirname(manifest), bin.claude)]
  } catch {
    return []
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}
