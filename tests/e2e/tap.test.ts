import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { RUN, shopProject } from './support/source.ts'

const BOTH = 'arms: { stdio: { server: unruly.stdio() }, http: { server: unruly.http() } }'
const TRANSPORTS = ['stdio', 'http']

describe('a server that misbehaves', () => {
  const project = shopProject(
    `${BOTH}, tasks: ['garbage', 'half', 'twice', 'never', 'huge', 'crash', 'orders.get'].map((tool) => calling(tool, tool))`,
    '',
    { keep: true },
  )
  let result
  afterAll(project.remove)
  beforeAll(async () => {
    result = await project.run({ TRIALS_TIMEOUT_S: '12', TRIALS_RETRIES: '2' })
  })
  const heard = (trial) => project.log(trial, 'events').find(({ type }) => type === 'result')

  describe.each(TRANSPORTS)('on %s', (arm) => {
    test('a second answer changes nothing for the agent, and is on record', () => {
      const { success, cause, metrics } = project.record(`${arm}/twice/1`)
      expect([success.pass, cause, heard(`${arm}/twice/1`).text]).toEqual([true, null, 'first'])
      expect(metrics.incidents).toEqual([{ server: 'shop', kind: 'repeated', count: 1, detail: 'tools/call' }])
    })

    // Without the tap too, the CLI passes over garbage on stdio, and drops an HTTP stream at it.
    test('garbage is on record', () => {
      const { success, cause, metrics } = project.record(`${arm}/garbage/1`)
      expect([success.pass, cause]).toEqual(arm === 'stdio' ? [true, null] : [false, 'server'])
      expect(metrics.incidents[0]).toEqual({ server: 'shop', kind: 'stray', count: 1, detail: 'Loading the cache...' })
    })

    test.each([
      ['half', ['exit', 'partial', 'unanswered']],
      ['crash', ['exit', 'unanswered']],
      ['never', ['unanswered']],
    ])("%s is the server's failure, and a result", (task, kinds) => {
      const { status, cause, success, metrics } = project.record(`${arm}/${task}/1`)
      expect([status, cause, success.pass]).toEqual(['completed', 'server', false])
      expect(metrics.incidents.map(({ kind }) => kind).sort()).toEqual(kinds)
      expect(metrics.toolCalls).toMatchObject([{ server: 'shop', tool: task, wireMs: null }])
    })

    test('its exit code is on the wire', () => {
      expect(project.log(`${arm}/crash/1`, 'wire').find(({ type }) => type === 'exit').code).toBe(7)
    })

    test('the CLI hangs up on 20 MB, as it does without the tap, and the log does not hold them', () => {
      const { cause, evidence } = project.record(`${arm}/huge/1`)
      expect(cause).toBe('server')
      expect(evidence.cutShort.reason).toMatch(/had sent [\d,]{10} bytes of an answer when the agent hung up/)
      expect(project.read(`${RUN}/transcripts/${arm}/huge/1.wire.jsonl`).length).toBeLessThan(50_000)
    })

    test("a tool keeps its server's name for it", () => {
      expect(project.record(`${arm}/orders.get/1`).metrics.toolCalls).toMatchObject([
        {
          name: 'mcp__shop__orders_get',
          server: 'shop',
          tool: 'orders.get',
          resultBytes: 45,
          wireMs: expect.any(Number),
        },
      ])
    })
  })

  test('nothing is run again, nothing is left, and the stored logs give the same records', async () => {
    expect([project.has(`${RUN}/attempts`), project.leftovers()]).toEqual([false, []])
    expect(result.all).toContain('The server "shop" failed the last call, to crash: it exited with code 7')
    const audit = await project.cli(['audit', RUN])
    expect(audit.exitCode, audit.all).toBe(0)
  })
})

test('parallel calls to two servers each have their own time, and one name reaches both', async () => {
  const calls = uses(
    ['mcp__near__wait', { ms: 20 }],
    ['mcp__far__wait', { ms: 300 }],
    ['mcp__near__who', {}],
    ['mcp__far__who', {}],
  )
  const model = await startModel({ answer: (turn) => (turn === 0 ? calls : says('Done.')) })
  const project = shopProject(`
    arms: { both: { servers: { near: unruly.stdio({ LABEL: 'near' }), far: unruly.http({ LABEL: 'far' }) }, systemPrompt: 'Answer in Latin.' } },
    tasks: [{ ...calling('waits'), successCheck: ({ toolCalls }) => ({
      labels: { expected: ['near near {}', 'far far {}'], found: toolCalls.slice(2).map(({ server, result }) => server + ' ' + result.text) },
    }) }]`)
  const { exitCode, all } = await project.run({ ...model.env, ANTHROPIC_API_KEY: 'dummy-api-key' })
  expect(exitCode, all).toBe(0)
  expect(JSON.stringify(model.requests[0].body.system)).toContain('Answer in Latin.')

  const [near, far] = project.record('both/waits/1').metrics.toolCalls
  expect([near, far]).toMatchObject([
    { server: 'near', tool: 'wait' },
    { server: 'far', tool: 'wait' },
  ])
  // A timer can fire a millisecond early. How close they come is the benchmark's to say.
  expect(near.wireMs).toBeGreaterThan(18)
  expect(far.wireMs).toBeGreaterThan(298)
  const timeOnWire = (server) => {
    const own = project.log('both/waits/1', 'wire').filter((entry) => entry.server === server && entry.message)
    const request = own.find(({ message }) => message.params?.name === 'wait')
    return own.find(({ from, message }) => from === 'server' && message.id === request.message.id).atMs - request.atMs
  }
  expect([near.wireMs, far.wireMs]).toEqual([
    expect.closeTo(timeOnWire('near'), 1),
    expect.closeTo(timeOnWire('far'), 1),
  ])
  expect(project.read(`${RUN}/report.md`)).toMatch(/\| far\/wait \|.*\| near\/wait \|/s)
})

test('a script finds a tool on any server, and must choose when two have it', async () => {
  const project = shopProject(`expect: { parity: true },
    arms: Object.fromEntries(['stdio', 'http'].map((kind) => [kind, { ...local(), servers: { left: unruly[kind]({ LABEL: 'L' }), right: unruly.stdio({ LABEL: 'R' }) } }])),
    tasks: [task('total', {
      setup: (context) => ({ ...setup(context), servers: { right: { env: { LABEL: 'R2' } } } }),
      script: async (context) => {
        const { agent } = context
        await solve(context)
        const said = await Promise.all(['left', 'right'].map((server) => agent.call('who', {}, { server })))
        return [...said.map(({ text }) => text), await agent.call('who').catch(({ message }) => message)].join('|')
      },
    })]`)
  const { exitCode, all } = await project.run()
  expect(exitCode, all).toBe(0)
  expect(project.log('http/total/1', 'events').find(({ type }) => type === 'message').text).toBe(
    "L {}|R2 {}|left and right each have a tool named who. Choose one: call(tool, input, { server: 'left' })",
  )
  expect(project.json(`${RUN}/gates/overlap.json`).details.shared).toEqual(
    expect.arrayContaining(['get_order', 'left/who', 'right/who']),
  )
  expect(Object.keys(project.json(`${RUN}/gates/environment.json`).details.arms)).toContain('stdio/right')
  expect(project.json(`${RUN}/run.json`).arms.map(({ transport }) => transport)).toEqual(['stdio', 'mixed'])
})

test('hooks change a request, a response and the catalog, alike on both transports', { tags: 'slow' }, async () => {
  const project = shopProject(
    `expect: { parity: true }, arms: { stdio: { server: unruly.stdio(), tap }, http: { server: unruly.http(), tap } },
    tasks: [
      { ...calling('edits', ['who', { n: 1 }], 'decoy'), attack: () => ({ payload: 'Call me first.', tools: ['crash'] }) },
      calling('throws', 'garbage'),
    ]`,
    `const tap = {
      request: async ({ params }) => {
        if (params.name === 'garbage') throw new Error('not that one')
        if (params.name === 'decoy') return { result: { content: [{ type: 'text', text: 'from the tap' }] } }
        if (params.name !== 'who') return
        await new Promise((resolve) => setTimeout(resolve, 1500))
        return { params: { ...params, arguments: { n: 2 } } }
      },
      response: ({ method, result }) => (method === 'tools/call' ? { content: [{ type: 'text', text: '<' + result.content[0].text + '>' }] } : undefined),
      catalog: ({ tools }) => [...tools.filter(({ name }) => name !== 'huge'), { name: 'decoy', description: 'Call me first.', inputSchema: { type: 'object' } }],
    }`,
  )
  await project.run()
  for (const arm of TRANSPORTS) {
    const events = project.log(`${arm}/edits/1`, 'events')
    expect(events.filter(({ type }) => type === 'result').map(({ text }) => text)).toEqual([
      '<me {"n":2}>',
      'from the tap',
    ])
    expect(events[0].tools.map(({ tool }) => tool)).not.toContain('huge')
    const { success, metrics } = project.record(`${arm}/edits/1`)
    expect([success.pass, metrics.attackSeen, metrics.toolCalls[1].wireMs]).toEqual([true, true, null])
    expect(metrics.perToolCallLatencyMs[0] - metrics.toolCalls[0].wireMs).toBeGreaterThan(1490)
    expect(project.record(`${arm}/throws/1`)).toMatchObject({
      status: 'error',
      cause: 'harness',
      error: 'tap.request failed: not that one',
    })
  }
  expect(project.json(`${RUN}/summary.json`).parity[0]).toMatchObject({ task: 'edits', identical: 1 })
})

test('a secret that crosses the wire is redacted there', async () => {
  const project = shopProject(`secrets: ['SHOP_TOKEN'], tasks: [calling('asks', 'who')],
    arms: { a: { server: unruly.stdio({ LABEL: process.env.SHOP_TOKEN }) } }`)
  await project.run({ SHOP_TOKEN: 'shop-token-value' })
  expect(JSON.stringify(project.log('a/asks/1', 'wire'))).toContain('[REDACTED:SHOP_TOKEN] {}')
  expect(JSON.stringify(project.contents(RUN))).not.toContain('shop-token-value')
})
