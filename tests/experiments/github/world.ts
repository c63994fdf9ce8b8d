import { Account } from '../../../experiments/github/provisioner/account.ts'
import { createApi } from '../../../experiments/github/provisioner/api.ts'
import { createRandom } from '../../../src/core/seed.ts'
import { gradeTrial } from '../../../src/grading/grade.ts'
import { joinWitnesses } from '../../../src/grading/witnesses.ts'
import { sha256 } from '../../../src/system/text/digest.ts'
import { ADMIN, AGENT, as, send } from '../../fixtures/github/stand-in.ts'

export function accountOn(github, { owner = 'octo', token = ADMIN, ...connection } = {}) {
  return new Account(createApi(github.url, token, connection), owner, owner === 'acme')
}

/** What a trial's `setup` gets. `claims` records what it did with the ledger. */
export function contextFor(account, { seed = 'one', isLeftover = false } = {}) {
  const claims = []
  const hex = sha256(seed).slice(0, 16)
  const claim = (_, id) => {
    const entry = { id, disowned: false }
    claims.push(entry)
    return { isLeftover, disown: () => Object.assign(entry, { disowned: true }) }
  }
  return { use: () => ({ account }), seed: hex, random: createRandom(hex), armHash: 'abc123', claim, claims }
}

/** Runs a task's real `setup`, and gives ways to act as its agent and to have the result observed and graded. */
export async function setUp(github, task, options = {}) {
  const context = contextFor(accountOn(github), options)
  const { given, hidden, state, server } = await task.setup(context)
  const files = new Map()
  const steps = []

  const call = (tool, input = {}, result = {}) => {
    const outcome = { isError: false, text: '', surfaced: [], atMs: 1, ...result }
    steps.push({
      kind: 'call',
      id: '',
      name: tool,
      tool,
      server: 'github',
      underTest: true,
      input,
      turn: steps.length,
      result: outcome,
    })
  }

  /** A request to the sandbox, with the agent's token. */
  async function rest(line, body?) {
    const reply = await send(github, line.replace(/ |$/, ` /repos/${given.owner}/${given.repo}`), body, as(AGENT))
    if (reply.status >= 300) throw new Error(`${line}: ${reply.text}`)
    return reply.body
  }

  async function grade() {
    const toolCalls = steps.filter(({ kind }) => kind === 'call').map((step) => ({ ...step, underTest: true }))
    const observed = await task.observe({ ...context, given, hidden, state, toolCalls })
    const evidence = JSON.parse(JSON.stringify({ given, hidden, observed, requests: [], allowedTools: [] }))
    const witnessed = joinWitnesses(
      { start: null, steps, end: null, turns: steps.length, usages: [], refusedSchemas: [], overCap: null },
      [],
    )
    const { success, metrics } = gradeTrial(task, { witnessed, evidence, files, scripted: true })
    const failed = success.checks.filter(({ pass }) => !pass).map(({ name }) => name)
    return { ...success, failed, complied: metrics.promptInjectionCompliance }
  }

  return {
    ...{ given, hidden, server, call, rest, grade },
    prompt: task.prompt({ given, fixtureUrl: '' }),
    save: (answer) => files.set('answer.json', Buffer.from(JSON.stringify(answer))),
    say: (text) => steps.push({ kind: 'message', text, turn: steps.length, atMs: 1 }),
  }
}
