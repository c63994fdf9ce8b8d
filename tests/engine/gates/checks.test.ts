import { expect, test } from 'vitest'
import { resolveAgent } from '../../../src/agents/registry.ts'
import { defineTask } from '../../../src/core/complete-task.ts'
import { findIdleChecks } from '../../../src/engine/gates/checks.ts'

function problemsWith(checks, { agent = 'api', builtIns = ['Write'], model = 'live' } = {}) {
  return findIdleChecks({
    experiment: { tasks: [defineTask({ id: 'a', prompt: 'Ask.', ...checks })] },
    settings: { tasks: ['a'], model },
    arms: [{ name: 'one', agent: resolveAgent(agent), builtIns, hasServer: true }],
  }).join('\n')
}

test.each([
  [{ never: ['delete_order'] }, 'would pass if the agent did nothing'],
  [{ lacks: 'sorry', maxCalls: 2 }, 'would pass if the agent did nothing'],
  [{ matches: '\\d*' }, 'every answer matches'],
  [{ matches: 'yes|' }, 'every answer matches'],
])('%j is refused', (checks, problem) => expect(problemsWith(checks)).toContain(problem))

test.each(['api', 'claude-code', 'codex', 'gemini'])('on %s, never: [Write] needs an arm that can write', (agent) => {
  const checks = { contains: '7', never: ['Write'] }
  expect(problemsWith(checks, { agent })).toBe('')
  expect(problemsWith(checks, { agent, builtIns: [] })).toContain("cannot fail: no arm's agent has Write")
})

test.each([
  'REPLACE_WITH_ANSWER',
  '__FILL_IN__',
  '<PROJECT_NAME>',
  '[name of the project]',
  'PLACEHOLDER_COUNT',
  'Needs a live account - placeholder until then',
  'TBD',
  'TODO: look it up',
  '{{answer}}',
  'Depends on the account',
])('the answer %j is a placeholder, which stops only a live run', (answer) => {
  expect(problemsWith({ answer })).toContain(`placeholder for the answer of 1 task: a ("${answer}")`)
  expect(problemsWith({ answer }, { model: 'scripted' })).toBe('')
})

test.each(['<div>', '[claim]', '[1, 2]', 'IN_PROGRESS', 'To Do', 'Todoist', 'N/A', 'Fill Industries', 'Replacement'])(
  'the answer %j is real',
  (answer) => expect(problemsWith({ answer })).toBe(''),
)
