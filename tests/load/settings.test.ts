import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { readEnvironment } from '../../src/load/dotenv.ts'
import { readSettings, SETTING_NAMES } from '../../src/load/request.ts'
import { findUnknownNames } from '../../src/load/setting-names.ts'
import { settle } from '../../src/load/settings.ts'
import { definition } from './definition.ts'

const read = (env, changes = {}, flags = {}) => {
  const experiment = definition(changes)
  return settle(experiment, { run: 'now', ...readSettings(experiment, env, flags) })
}

test('the defaults are those of the manual', () => {
  expect(read({})).toMatchObject({
    run: 'now',
    seed: 'default',
    n: 5,
    model: 'scripted',
    script: 'careful',
    toolSearch: 'false',
    budgetUsd: 10,
    shard: { index: 1, count: 1 },
  })
})

test("the environment wins over a definition's defaults, and an empty value is unset", () => {
  expect(read({ TRIALS_N: '7', TRIALS_TOOL_SEARCH: ' ' }, { defaults: { n: 2, toolSearch: 'auto' } })).toMatchObject({
    n: 7,
    toolSearch: 'auto',
  })
})

test('spaces and letter case do not matter', () => {
  const env = {
    TRIALS_ARMS: ' Remote , LOCAL,',
    TRIALS_MODEL: 'Scripted ',
    TRIALS_SCRIPT: 'GULLIBLE',
    TRIALS_TOOL_SEARCH: 'Auto:5',
    TRIALS_SHARD: '2 / 3',
    TRIALS_SHOP: ' FAR',
  }
  expect(read(env, { choices: { TRIALS_SHOP: ['near', 'far'] } })).toMatchObject({
    arms: ['local', 'remote'],
    model: 'scripted',
    script: 'gullible',
    toolSearch: 'auto:5',
    shard: { index: 2, count: 3 },
    choices: { TRIALS_SHOP: 'far' },
  })
})

test.each([
  ['TRIALS_N', 'abc', 'Expected a whole number from 1'],
  ['TRIALS_N', '2.5', 'Expected a whole number'],
  ['TRIALS_N', '1e3', 'Expected a whole number'],
  ['TRIALS_TASKS', 'three', 'Choose from: one, two'],
  ['TRIALS_TIERS', '9', 'Choose from: 1, 2'],
  ['TRIALS_TOOL_SEARCH', 'on', 'false, true, auto, auto:N (N from 0 to 100), unset'],
  ['TRIALS_RUN', '../up', 'Expected up to 80 letters'],
  ['TRIALS_SHARD', '0/3', 'Expected INDEX/COUNT'],
  ['TRIALS_BUDGET_USD', '1,50', 'Expected a number of dollars'],
  ['TRIALS_MODEL', '--help', 'or a model name'],
  ['TRIALS_TASK', 'one', 'Rename it to TRIALS_TASKS'],
])('%s=%s is refused with the fix', (name, value, fix) => {
  expect(() => read({ [name]: value })).toThrow(name)
  expect(() => read({ [name]: value })).toThrow(fix)
})

test.each([
  ['TRIALS_BUDGET', 'TRIALS_BUDGET_USD', true],
  ['TRIALS_BUGDET_USD', 'TRIALS_BUDGET_USD', true],
  ['trials_budget_usd', 'TRIALS_BUDGET_USD', true],
  ['TRIALS_TRIAL_BUDGET', 'TRIALS_TRIAL_BUDGET_USD', true],
  ['TRIALS_SHARDS', 'TRIALS_SHARD', true],
  ['TRIALS_BUDGET_OWNER', 'TRIALS_BUDGET_TOKENS', false],
  ['TRIALS_ARGS', 'TRIALS_ARMS', false],
  ['TRIALS_TIMEOUT', 'TRIALS_TIMEOUT_S', false],
])('%s is named with %s; a live run refuses it: %s', (name, nearest, isRefused) => {
  expect(findUnknownNames({ [name]: '1' }, [], SETTING_NAMES)).toEqual([{ name, nearest }])
  expect(() => read({ [name]: '1' })).not.toThrow()
  const live = expect(() => read({ [name]: '1', TRIALS_MODEL: 'live' }))
  if (isRefused) live.toThrow(`${name} is not a setting. Rename it to ${nearest}.`)
  else live.not.toThrow()
})

test('a name that any experiment declares is known, and a limit that is set is not missed', () => {
  const env = { TRIALS_TIER: 'gold', TRIALS_KEY: 'k', TRIALS_CLAUDE: 'c', TRIALS_EMPTY: ' ' }
  const tiers = { choices: { TRIALS_TIER: ['gold'] } }
  expect(findUnknownNames(env, [tiers, { secrets: ['TRIALS_KEY'] }], SETTING_NAMES)).toEqual([])
  expect(read({ ...env, TRIALS_MODEL: 'live', TRIALS_BUDGET: '1', TRIALS_BUDGET_USD: '3' }, tiers).budgetUsd).toBe(3)
})

test('a flag is the setting of its name, wins over it, and is named in a complaint', () => {
  expect(read({ TRIALS_N: '7', TRIALS_TASKS: 'one' }, {}, { n: '2', tasks: 't*' })).toMatchObject({
    n: 2,
    tasks: ['two'],
  })
  expect(() => read({}, {}, { n: 'x' })).toThrow('--n is "x"')
  expect(() => read({}, {}, { arms: 'far' })).toThrow('--arms names "far"')
  expect(() => read({}, {}, { tasks: '' })).toThrow('--tasks is empty')
})

test.each([
  [{ TRIALS_LIVE: '1' }, {}, "each arm's own"],
  [{ TRIALS_LIVE: '0' }, {}, 'scripted'],
  [{ TRIALS_MODEL: 'mine' }, { live: true }, 'mine'],
  [{ TRIALS_MODEL: 'scripted' }, { live: true }, "each arm's own"],
  [{ TRIALS_LIVE: '1' }, { model: 'scripted' }, 'scripted'],
])('%j with the flags %j has the model %s', (env, flags, model) => {
  expect(read(env, {}, flags).model).toBe(model)
})

const TEXT = '# mine\nexport TRIALS_N=2 # two\nTRIALS_SEED = "a b#c"\nTRIALS_RUN=\'first\'\n'

test.each([
  ['LF', TEXT],
  ['CRLF and a byte order mark', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
])('a .env with %s is read, beneath the environment', (_, content) => {
  const dir = fs.mkdtempSync(join(tmpdir(), 'env-'))
  onTestFinished(() => fs.rmSync(dir, { recursive: true }))
  fs.writeFileSync(join(dir, '.env'), content)
  expect(readEnvironment(dir, { TRIALS_RUN: 'second' })).toEqual({
    TRIALS_N: '2',
    TRIALS_SEED: 'a b#c',
    TRIALS_RUN: 'second',
  })
})
