import { spawnSync } from 'node:child_process'
import type { AgentContext } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'
import { excerpt } from '../../system/text/format.ts'

const working = new Set<string>()

/** On Linux, Codex saves files inside bubblewrap. Where that cannot start, it tells only the model, at each patch. */
export function checkSandbox(command: string, { env, homeDir, workDir }: AgentContext, codexHome: string): void {
  const key = `${command} ${env.PATH}`
  if (process.platform !== 'linux' || working.has(key)) return
  const { status, stderr } = spawnSync(command, ['sandbox', '--', 'true'], {
    env: { PATH: env.PATH, HOME: homeDir, CODEX_HOME: codexHome },
    cwd: workDir,
    encoding: 'utf8',
    timeout: 30_000,
  })
  const complaint = status !== 0 && stderr?.split('\n').findLast((line) => /bwrap|bubblewrap|namespace/i.test(line))
  if (!complaint) return void working.add(key)
  throw new UsageError(
    [
      `Codex cannot start its sandbox here, and so could save no file: ${excerpt(complaint, 300)}`,
      'Where AppArmor blocks it, as on Ubuntu 24.04, run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
      'In a container, allow user namespaces. If no task saves a file, give the arm builtIns: [].',
    ].join('\n'),
  )
}
