import { describeError } from '../../system/errors.ts'
import { installLine } from '../../system/process/install-line.ts'
import type { BundledAgent } from '../bundled.ts'
import { findCli } from '../peers.ts'
import type { ModelAccess } from './credentials.ts'
import { LOG_IN, liveAccess } from './credentials.ts'
import { CLAUDE } from './executable.ts'
import { OWN_LOGIN, payer } from './payer.ts'

export const checkups: BundledAgent['checkups'] = (context) => {
  const { env, homeDir, isLive, execute } = context
  const ask = async (args: string[], access: ModelAccess = {}): Promise<string> =>
    execute(findCli(CLAUDE, context), args, {
      CLAUDE_CONFIG_DIR: homeDir,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ...access,
    })
  return {
    'Claude Code': () => {
      // Its error has a fix of its own.
      findCli(CLAUDE, context)
      return ask(['--version']).catch((error) => {
        throw new Error(`${describeError(error)}\nInstall it again with: ${installLine(CLAUDE.spec)}`)
      })
    },
    credentials: async () => {
      if (!isLive) return 'none needed, as the model is scripted'
      const account = payer(context)
      if (!account.startsWith(OWN_LOGIN)) return `${account}. It was not tried, since that would cost money.`
      await ask(['auth', 'status'], liveAccess(env)).catch(() => {
        throw new Error(`None found. ${LOG_IN}`)
      })
      return account
    },
  }
}
