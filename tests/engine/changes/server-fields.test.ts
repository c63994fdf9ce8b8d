import { randomBytes, randomUUID } from 'node:crypto'
import { tmpdir } from 'node:os'
import { expect, test } from 'vitest'
import { changedFields } from '../../../src/engine/changes/differences.ts'
import { resolveServer } from '../../../src/engine/changes/server-fields.ts'
import { Redactor } from '../../../src/system/secrets/redactor.ts'

let counter = 40_000

/** Each call stands for another job, on another machine. `make` gets what is fixed within that job. */
async function resolveInJob(make) {
  const number = counter++
  const job = { root: `/checkout-${number}`, secret: `hunter-${number}-x`, id: randomUUID(), port: number }
  const service = {
    url: `https://tenant-${number}.example`,
    flags: number % 2 ? ['--no-sandbox'] : [],
    port: number,
    open: async () => ({ name: `db-${number}` }),
  }
  const makeContext = async () => ({
    stateDir: `${tmpdir()}/t${counter++}`,
    port: counter++,
    use: () => service,
    findSecrets() {},
  })
  const server = { configure: (context) => make({ ...context, job }) }
  const resolving = {
    root: job.root,
    dir: job.root,
    redactor: Redactor.of([{ name: 'KEY', value: job.secret }]),
    makeContext,
  }
  return (await resolveServer(server, resolving)).fields
}

test.each([
  ['its port and folder', ({ port, stateDir }) => ({ args: [String(port), `--dir=${stateDir}/a`] })],
  ['paths', ({ job }) => ({ command: `${job.root}/run`, args: [`/opt/${job.port}/node_modules/a/cli.js`] })],
  ["the machine's variables", ({ job }) => ({ env: { PATH: `/bin:/opt/${job.port}`, https_proxy: `p${job.port}` } })],
  ['secrets', ({ job }) => ({ bearer: job.id, args: ['--token', `t${job.port}`], env: { ANY: `a ${job.secret}` } })],
  ['a password', ({ job }) => ({ env: { DATABASE: `postgres://me:p${job.port}@db/shop` } })],
  ["another's port", ({ job }) => ({ url: `http://localhost:${job.port}`, env: { API_PORT: String(job.port) } })],
  ['an id made at loading', ({ job }) => ({ args: [`--name=shop-${job.id}`] })],
  ['a random value', () => ({ args: ['run', randomBytes(6).toString('base64')], env: { A: String(Math.random()) } })],
  ["a service's values", ({ use }) => ({ args: [...use().flags, `${use().port}`], url: `${use().url}/mcp` })],
  ["a service's results", async ({ use }) => ({ env: { DB: (await use().open()).name } })],
])('%s may differ from job to job, and a setting beside that may not', async (_, make) => {
  const withLimit = (MAX_TOKENS) => async (context) => {
    const config = await make(context)
    return { ...config, env: { ...config.env, MAX_TOKENS } }
  }
  const [first, same, other] = [
    await resolveInJob(withLimit('32768')),
    await resolveInJob(withLimit('32768')),
    await resolveInJob(withLimit('64000')),
  ]
  expect([changedFields(first, same), changedFields(first, other)]).toEqual([[], ['env.MAX_TOKENS']])
})

test.each([
  ['command', { command: '/opt/one/shop' }, { command: '/opt/two/shop' }],
  ['args', {}, { args: ['--slow'] }],
  ['args', { args: ['--max-tokens', '100'] }, { args: ['--max-tokens', '200'] }],
  ['args', { args: [`shop@sha256:${'a'.repeat(64)}`] }, { args: [`shop@sha256:${'b'.repeat(64)}`] }],
  ['url', { url: 'http://127.0.0.1:1/v1' }, { url: 'http://127.0.0.1:1/v2' }],
  ['env.TOKENIZER', { env: { TOKENIZER: 'cl100k_base' } }, { env: { TOKENIZER: 'o200k_base' } }],
  ['headers.X-Toolsets', {}, { headers: { 'X-Toolsets': 'all' } }],
  ['alwaysLoad', { alwaysLoad: true }, { alwaysLoad: false }],
])('a change in %s is named: %j to %j', async (field, before, now) => {
  expect(changedFields(await resolveInJob(() => before), await resolveInJob(() => now))).toEqual([field])
})
