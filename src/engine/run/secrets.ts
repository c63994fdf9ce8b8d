import { randomBytes } from 'node:crypto'
import { AGENTS, modelSecretNames, resolveAgent } from '../../agents/registry.ts'
import type { Stage } from '../../core/plan.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import { CLOUD_SECRETS } from '../../system/secrets/cloud.ts'
import { Redactor } from '../../system/secrets/redactor.ts'
import { isPlainWord, MIN_SECRET_LENGTH } from '../../system/secrets/rules.ts'
import { type ServerSettings, secretsIn } from '../../system/secrets/settings.ts'
import { stringsIn } from '../../system/text/json.ts'

/** Named so that a rule which lets a whole prefix through is caught too. */
const CANARIES = ['TRIALS_CANARY', ...Object.values(AGENTS).flatMap(({ canaries }) => canaries), 'CANARY_TOKEN']

export function makeCanaries(names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, `canary-${randomBytes(12).toString('hex')}`]))
}

/** The secrets of a run: the experiment's, its services' and the model's. */
export class Secrets {
  readonly redactor = new Redactor()
  /** What the definition may read. */
  readonly values: Record<string, string> = {}
  /** Planted in the parent's environment for the whole run. A server that has one was given too much. */
  readonly canaries = makeCanaries(CANARIES)
  /** Values that no server may get, by name. */
  readonly #withheld = new Map(Object.entries(this.canaries))

  /** The names that records are filed under. */
  readonly #ids: string[]

  /** Those of the user's own agents. A scan knows the bundled agents' by itself. */
  readonly #agentSecrets: string[]

  readonly #env: Environment
  readonly #isSecret: Record<string, boolean> | undefined
  /** The variables of the environment whose values were found in a server's settings. */
  readonly #foundVariables = new Set<string>()
  readonly #tooShort = new Set<string>()

  constructor({ experiment, env, settings, arms }: Stage) {
    this.#env = env
    this.#isSecret = experiment.isSecret
    const modelSecrets = modelSecretNames([
      ...arms.map(({ agent }) => agent),
      resolveAgent(experiment.judge?.agent ?? settings.agent),
    ])
    this.#agentSecrets = modelSecrets.filter((name) => !modelSecretNames().includes(name))
    this.#ids = [
      experiment.name,
      settings.run,
      ...Object.keys(experiment.arms),
      ...experiment.tasks.map(({ id }) => id),
    ]
    const { secrets = [], controllerSecrets = [] } = experiment
    for (const name of [...secrets, ...controllerSecrets]) {
      const value = env[name]?.trim()
      const refuse = (): never => {
        throw new UsageError(`The secret ${name} is not set. Set it in the environment, or in .env.`)
      }
      if (value) this.add(name, value, { controller: controllerSecrets.includes(name) })
      // A job that reaches only its own arm has only that arm's secrets.
      else if (settings.overlap !== undefined) Object.defineProperty(this.values, name, { get: refuse })
      else refuse()
    }
    for (const name of modelSecrets) {
      const value = env[name]
      if (!value || value.length < MIN_SECRET_LENGTH || isPlainWord(value)) continue
      this.redactor.add(name, value)
      // An experiment that declares one of these means it for its server, as for a server that manages AWS.
      if (!secrets.includes(name)) this.#withheld.set(name, value)
    }
    for (const name of CLOUD_SECRETS) this.protect(name, env[name]?.trim() ?? '')
  }

  /** For the scan. */
  get names(): string[] {
    return [...Object.keys(this.values), ...this.#agentSecrets, ...this.#foundVariables]
  }

  /** What the user should know of the secrets that nobody declared. */
  get notes(): string[] {
    const [{ guesses }, tooShort] = [this.redactor, [...this.#tooShort]]
    return [
      guesses.length > 0 &&
        `Redacted on a guess, and never counted as a leak: ${guesses.join(', ')}. To say otherwise, add isSecret: { ${guesses[0]}: false } or true.`,
      tooShort.length > 0 && `Too short to redact, at under ${MIN_SECRET_LENGTH} characters: ${tooShort.join(', ')}.`,
    ].filter((note) => note !== false)
  }

  readonly add = (name: string, value: string, { controller = false } = {}): void => {
    if (value.length < MIN_SECRET_LENGTH) {
      throw new UsageError(
        `The secret ${name} has fewer than ${MIN_SECRET_LENGTH} characters, so redacting it would change ordinary text.\nUse a longer value, or do not declare it as a secret.`,
      )
    }
    if (this.#isInId(value)) {
      throw new UsageError(
        `The value of the secret ${name} is part of the name of this experiment, its run, an arm or a task.\nRedacting it would damage the records. Use another value, or do not declare it as a secret.`,
      )
    }
    this.values[name] = value
    this.redactor.add(name, value)
    if (controller) this.#withheld.set(name, value)
  }

  /** For a value that the run comes by itself, such as a token. One that redaction would do harm with is left alone. */
  readonly protect = (name: string, value: string): void => {
    if (!isPlainWord(value) && !this.#isInId(value)) this.redactor.add(name, value)
  }

  readonly findSecrets = (settings: ServerSettings): void => {
    for (const { name, value, isGuess } of secretsIn(settings, this.#isSecret)) {
      if (value.length < MIN_SECRET_LENGTH && !isGuess) this.#tooShort.add(name)
      if (value.length < MIN_SECRET_LENGTH || this.#isInId(value)) continue
      this.redactor.add(name, value, { isGuess })
      if (this.#env[name]?.trim() === value) this.#foundVariables.add(name)
    }
  }

  #isInId(value: string): boolean {
    return this.#ids.some((id) => id.includes(value))
  }

  /** The names of the withheld secrets that occur in a value. */
  withheldIn(value: unknown): string[] {
    const texts = stringsIn(value)
    return [...this.#withheld].filter(([, secret]) => texts.some((text) => text.includes(secret))).map(([name]) => name)
  }
}
