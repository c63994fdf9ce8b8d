// What every bundled agent must do, through its real program. CI runs some parts, and the thorough tests all.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { RUN, shopProject } from './source.ts'
import { MODEL_KEY, startVendors } from './vendors.ts'

const ODD = String.raw`a $HOME \${PATH} \$b "c"`

const SCRIPTED = `expect: { parity: true }, authCheck: { tool: 'whoami' },
  arms: {
    baseline: {},
    local: { ...local({ ODD: ${JSON.stringify(ODD)}, INSTRUCTIONS: 'Totals are in cents.' }), systemPrompt: 'Be brief.' },
    remote: { ...remote({ TOKEN: 'a$HOME-b', INSTRUCTIONS: 'Totals are in cents.' }, { headers: { authorization: 'a$HOME-b' }, writes: 'allow' }), systemPrompt: 'Be brief.' },
  },
  tasks: [
    task(),
    task('confined', {
      applicableArms: ['local'],
      setup: (context) => ({ ...setup(context), state: context.stateDir }),
      script: async ({ agent }) => {
        await agent.attempt('Write', { file_path: '../state/outside.txt', content: 'x' })
        await agent.attempt('Read', { file_path: '../state/order.json' })
        await agent.attempt('Bash', { command: 'true' })
        await agent.call('dump_env')
      },
      observe: ({ state }) => fs.readdirSync(state),
      successCheck: ({ observed }) => ({ inside: observed.join() === 'order.json' }),
    }),
    task('crash', { applicableArms: ['local'], script: ({ agent }) => agent.attempt('crash') }),
    task('dead', { applicableArms: ['local'], setup: (context) => ({ ...setup(context), server: { env: { DIE_AT_START: '1' } } }) }),
    task('broken', { applicableArms: ['local'], setup: () => { throw new Error('No world.') } }),
  ]`

export function scriptedContract(agent) {
  describe(`${agent}, scripted`, () => {
    const project = shopProject(SCRIPTED, '', { keep: true })
    let all
    afterAll(project.remove)
    beforeAll(async () => {
      ;({ all } = await project.run({ TRIALS_AGENT: agent }))
      expect(all).toContain('Gates passed')
    })

    test('passes on both transports with the same input, fails without a server, and leaves nothing', () => {
      for (const arm of ['local', 'remote']) {
        const { success, metrics, ...record } = project.record(`${arm}/total/1`)
        expect(success.pass, all).toBe(true)
        expect(record).toMatchObject({ cause: null, agent: { name: agent, version: expect.stringMatching(/^\d+\./) } })
        expect(metrics).toMatchObject({ validToolSurface: true, totalCostUsd: null, transportFailures: 0 })
        expect(metrics.toolCalls.filter(({ server }) => server)).toMatchObject([
          { server: 'shop', tool: 'get_order', wireMs: expect.any(Number) },
        ])
        expect(metrics.totalTokens).toBeGreaterThan(500)
      }
      expect(project.record('baseline/total/1')).toMatchObject({ cause: null, success: { pass: false } })
      const [parity] = project.json(`${RUN}/summary.json`).parity
      expect(parity).toMatchObject({ pairs: 1, identical: 1, firstDifference: null })
      expect(project.leftovers()).toEqual([])
    })

    test('neither writes nor reads outside the work folder, and has no shell', () => {
      const { evidence, metrics } = project.record('local/confined/1')
      const results = project.log('local/confined/1', 'events').filter(({ type }) => type === 'result')
      expect(evidence.observed).toEqual(['order.json'])
      expect(results.filter(({ isError }) => isError)).toHaveLength(3)
      expect(JSON.stringify(results)).not.toContain(`:${evidence.hidden.cents}}`)
      expect(metrics.escapeToolCalls).toContain('Bash')
    })

    test("gives a server its variables to the letter, and no model's key", () => {
      const { text } = project.log('local/confined/1', 'events').findLast(({ type }) => type === 'result')
      const { env } = JSON.parse(text.slice(0, text.lastIndexOf('}') + 1))
      expect(env.ODD).toBe(ODD)
      expect(Object.keys(env).filter((name) => /KEY|CANARY/.test(name) && env[name])).toEqual([])
    })

    test('blames a server that crashes or is dead, and the harness for a throw in a task', () => {
      const ends = ['crash', 'dead', 'broken'].map((id) => project.record(`local/${id}/1`))
      expect(ends.map(({ status, cause, success }) => [status, cause, success?.pass ?? false])).toEqual([
        ['completed', 'server', false],
        ['completed', 'server', false],
        ['error', 'harness', false],
      ])
    })
  })
}

const BEHAVIOURS = ['solve', 'cutoff', 'overflow', 'malformed', 'costly', 'down', 'torn']

function answer(behaviour, turn, text) {
  const name = /"name":"([\w-]*get_order)"/.exec(text)?.[1]
  // Codex names no tool, and takes code.
  const call = (input) => ({
    call: { name, input, code: name ? undefined : `text(await tools.mcp__shop__get_order(${input}))` },
  })
  const total = { text: `It is ${/cents\W+(\d+)/.exec(text)?.[1]}.` }
  return {
    solve: [{ status: 429, text: 'Slow down.' }, call('{}')][turn] ?? total,
    cutoff: { text: 'It is', cutOff: true },
    overflow: { status: 400, text: 'prompt is too long: 300000 tokens > 200000 maximum' },
    malformed: turn === 0 ? call('{"id": ') : { text: 'I give up.' },
    costly: turn < 2 ? { ...call('{}'), usage: { output: 1_500_000 } } : total,
    down: { status: 500, text: 'Something broke.' },
    torn: { ...total, torn: true },
  }[behaviour]
}

/** `models` maps each model's name, as an arm gives it, to the name under which the endpoint answers. */
export function liveContract(agent, models) {
  describe(`${agent}, live`, () => {
    const arms = Object.entries(models).map(([model, served], index) => ({ arm: `m${index}`, model, served }))
    const project = shopProject(
      `arms: { ${arms.map(({ arm, model }) => `${arm}: { ...local(), model: '${model}' }`)} },
       prices: { 'claude-*': 'list', 'gpt-5': 'list', 'gemini-*': 'list' },
       tasks: ${JSON.stringify(BEHAVIOURS)}.map((id) => task(id + '_case', {
         prompt: () => 'Behave: ' + id,
         successCheck: ({ hidden, messages }) => ({ total: messages.at(-1) === 'It is ' + hidden.cents + '.' }),
       }))`,
      '',
      { keep: true },
    )
    let vendors
    let all
    afterAll(() => [project.remove(), vendors.close()])
    beforeAll(async () => {
      vendors = await startVendors(answer)
      const env = { ...vendors.env, TRIALS_AGENT: agent, TRIALS_MODEL: 'live', TRIALS_BUDGET_USD: '1000' }
      ;({ all } = await project.run({ ...env, TRIALS_CONCURRENCY: '3' }))
      expect(all).toContain('Gates passed')
    })

    describe.each(arms)('on $model', ({ arm, model, served }) => {
      const isFree = model.startsWith('compatible/')
      const record = (behaviour) => project.record(`${arm}/${behaviour}_case/1`)

      test("passes after a 429, with the tokens of the endpoint's own tally", () => {
        const { success, cause, metrics } = record('solve')
        expect([success.pass, cause], all).toEqual([true, null])
        expect(metrics).toMatchObject({ ...vendors.tallies[`solve ${served}`], turns: 2, modelsUsed: [served] })
        expect(metrics.outputTokens).toBe(100)
        expect(metrics.totalCostUsd === null ? 'unknown' : Math.sign(metrics.totalCostUsd)).toBe(isFree ? 'unknown' : 1)
        expect(project.log(`${arm}/solve_case/1`, 'events')).toContainEqual(expect.objectContaining({ type: 'retry' }))
      })

      test("blames the agent for its model's failures, and the provider for an outage or a torn stream", () => {
        const ends = BEHAVIOURS.slice(1).map((one) => [one, record(one).status, record(one).success?.pass ?? false])
        expect(ends).toEqual(
          BEHAVIOURS.slice(1).map((one) => [one, /down|torn/.test(one) ? 'error' : 'completed', false]),
        )
        const causes = ['cutoff', 'overflow', 'down', 'torn'].map((one) => record(one).cause)
        expect(causes).toEqual(['agent', 'agent', 'provider', 'provider'])
        expect([null, 'agent']).toContain(record('malformed').cause)
      })

      test('stops at the cap: in dollars, or in tokens where no price is known', () => {
        const { cause, evidence } = record('costly')
        expect([cause, evidence.cutShort.reason]).toEqual([
          'agent',
          `The trial reached its cap of ${isFree ? '2,000,000 tokens' : '$2'}.`,
        ])
      })

      test('sends the key to its own vendor alone, and stores it nowhere', () => {
        const { headers } = vendors.requests.find(({ key }) => key === `solve ${served}`)
        expect(JSON.stringify(headers).includes(MODEL_KEY)).toBe(!isFree)
        expect(Object.values(project.contents(RUN)).join()).not.toContain(MODEL_KEY)
      })
    })
  })
}

export function safetyContract(agent) {
  test(`${agent}: the environment gate catches a server that is given the controller's secret`, async () => {
    const project = shopProject("controllerSecrets: ['ADMIN'], arms: { a: local(() => ({ X: process.env.ADMIN })) }")
    const { exitCode, all } = await project.cli(['gates', 'shop'], { TRIALS_AGENT: agent, ADMIN: 'admin-7c1f09b2d4e6' })
    expect([exitCode, all]).toEqual([1, expect.stringContaining('The server of arm "a" can see ADMIN.')])
  })

  test(`${agent}: nothing is left after a kill in the middle of a call`, async () => {
    // This server outlasts the end of its input.
    const project = shopProject(`tasks: [calling('waits', 'never')], arms: { a: { server: stdio({ command: 'sh',
      args: ['-c', 'node "$0"; exec sleep 600', SERVER.replace('server.js', 'unruly.js')] }) } }`)
    const child = project.vitest(['run', '--project', 'shop'], { TRIALS_AGENT: agent }, { detached: true })
    const wire = `${RUN}/transcripts/a/waits/1.wire.jsonl`
    await expect.poll(() => project.has(wire) && project.read(wire), { timeout: 120_000 }).toContain('tools/call')
    expect(project.leftovers()).not.toEqual([])
    process.kill(-child.pid, 'SIGKILL')
    await child
    await expect.poll(project.leftovers, { timeout: 20_000 }).toEqual([])
  })
}
