import { expect, test } from 'vitest'
import { Secrets } from '../../../src/engine/run/secrets.ts'
import { definition } from '../../load/definition.ts'

const secretsOf = (env, changes = { secrets: ['TOKEN'] }) =>
  new Secrets({
    arms: [],
    experiment: definition(changes),
    env,
    settings: { agent: 'claude-code', run: 'run', overlap: null },
  })

test.each([
  ['short', 'fewer than 8 characters'],
  ['baseline', 'part of the name'],
])('the secret "%s" is refused, since redacting it would change other text', (TOKEN, message) => {
  expect(() => secretsOf({ TOKEN })).toThrow(message)
})

test("the model's credentials are withheld from servers, unless the experiment declares one for its own", () => {
  const env = {
    ANTHROPIC_API_KEY: 'model-key-1',
    AWS_SECRET_ACCESS_KEY: 'cloud-key-1',
    ANTHROPIC_AUTH_TOKEN: 'anything',
  }
  const secrets = secretsOf(env, { secrets: ['AWS_SECRET_ACCESS_KEY'] })
  expect(secrets.withheldIn(env)).toEqual(['ANTHROPIC_API_KEY'])
  expect(secrets.redactor.text(Object.values(env).join())).toBe(
    '[REDACTED:ANTHROPIC_API_KEY],[REDACTED:AWS_SECRET_ACCESS_KEY],anything',
  )
})
