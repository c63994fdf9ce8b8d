import { modelSecretNames } from '../../agents/registry.ts'
import type { Server } from '../../core/server.ts'
import type { Manifest } from '../../store/manifest.ts'
import { type Environment, pickVariables } from '../../system/process/environment.ts'
import { CLOUD_SECRETS } from '../../system/secrets/cloud.ts'
import { isPlainWord, MIN_SECRET_LENGTH } from '../../system/secrets/rules.ts'
import type { FoundSecret } from '../../system/secrets/settings.ts'
import { contextWithoutRun, needsRun } from '../without-run.ts'

export interface WithServers {
  arms: Record<string, { servers: Record<string, Server> }>
  isSecret?: Record<string, boolean>
}

export interface Known {
  secrets: Pick<FoundSecret, 'name' | 'value'>[]
  /** The servers whose settings only a run can work out. */
  unread: string[]
}

/** What a run would redact today: the values of its variables, and the secrets in its servers' settings. It starts nothing. */
export async function findKnown(
  { arms, isSecret }: WithServers,
  manifest: Manifest | undefined,
  env: Environment,
): Promise<Known> {
  const declared = pickVariables(env, manifest?.secrets ?? [])
  const ofModels = Object.entries(pickVariables(env, [...modelSecretNames(), ...CLOUD_SECRETS]))
  const secrets = [...Object.entries(declared), ...ofModels.filter(([, value]) => !isPlainWord(value))].map(
    ([name, value]) => ({ name, value: value.trim() }),
  )
  const ids = [
    manifest?.experiment,
    manifest?.runName,
    ...Object.keys(arms),
    ...(manifest?.tasks ?? []).map(({ id }) => id),
  ]
  const context = {
    ...contextWithoutRun(env, (secret) => secrets.push(secret), isSecret),
    secrets: declared,
    choices: manifest?.settings.choices ?? {},
  }
  const unread: string[] = []
  for (const [arm, { servers }] of Object.entries(arms)) {
    for (const [name, { configure, written }] of Object.entries(servers)) {
      try {
        // The user's own function may wait for something that it has started.
        if (!written && configure.constructor.name === 'AsyncFunction') needsRun()
        context.findSecrets(await configure(context))
      } catch {
        unread.push(`server "${name}" on arm "${arm}", which needs a run, or a variable that is not set.`)
      }
    }
  }
  const isRedacted = ({ value }: Known['secrets'][number]): boolean =>
    value.length >= MIN_SECRET_LENGTH && !ids.some((id) => id?.includes(value))
  return { secrets: secrets.filter(isRedacted), unread }
}
