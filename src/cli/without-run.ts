import type { HttpServerContext } from '../core/server.ts'
import type { Environment } from '../system/process/environment.ts'
import type { FoundSecret } from '../system/secrets/settings.ts'
import { secretsIn } from '../system/secrets/settings.ts'

export function needsRun(): never {
  throw new Error('Only a run has this.')
}

/** For reading a server's settings where nothing is started. `found` is given each secret in them. */
export function contextWithoutRun(
  env: Environment,
  found: (secret: Pick<FoundSecret, 'name' | 'value'>) => void,
  isSecret?: Record<string, boolean>,
): HttpServerContext {
  return {
    env,
    secrets: {},
    choices: {},
    use: needsRun,
    addSecret: (name, value) => found({ name, value }),
    findSecrets: (settings) => secretsIn(settings, isSecret).forEach(found),
    stateDir: '',
    port: 0,
    trial: null,
  }
}
