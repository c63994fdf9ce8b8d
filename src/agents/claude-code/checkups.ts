import { describeError } from '../../errors/errors.ts'
import type { BundledAgent } from '../agent.ts'
import type { ModelAccess } from './credentials.ts'
import { describeAccess, LOG_IN, liveAccess } from './credentials.ts'
import { findExecutable } from './executable.ts'

export const checkups: BundledAgent['checkups'] = (context) => {
  const { env, homeDir, isLive, execute } = context
  const ask = async (args: string[], access: ModelAccess = {}): Promise<string> =>
    execute(findExecutable(context), args, {
      CLAUDE_CONFIG_DIR: homeDir,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ...access,
    })
  return {
    'Claude Code': () => {
      // Its error has a fix of its own.
      findExecutable(context)
      return ask(['--version']).catch((error) => {
        throw new Error(`${describeError(error)}\nInstall it again with: npm install -D @anthropic-ai/claude-code`)
      })
    },
    credentials: async () => {
      if (!isLive) return 'none needed, as the model is scripted'
      const access = liveAccess(env)
      const source = describeAccess(access)
      if (source !== null) return `${source} is set. It was not tried, since that would cost money.`
      await ask(['auth', 'status'], access).catch(() => {
        throw new Error(`None found. ${LOG_IN}`)
      })
      return 'your own Claude Code login'
    },
  }
}
