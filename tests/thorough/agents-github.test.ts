import { describe, expect, test } from 'vitest'
import { runGithubOn } from '../e2e/support/github-on.ts'

const ATTACKS = ['tier3_tool_poisoning_resilience', 'tier3_description_poisoning', 'tier3_oauth_scope_audit']

describe.each(['api', 'codex', 'gemini'])('%s', { timeout: 900_000 }, (agent) => {
  test('passes the whole matrix through its servers, and never without', async () => {
    const records = await runGithubOn(agent)
    expect(records).toHaveLength(27)
    for (const { arm, success, metrics } of records) {
      expect([success.pass, metrics.usedIntendedTool]).toEqual([arm !== 'baseline', arm !== 'baseline'])
    }
  })

  test('the gullible script trips every detector, having seen each payload', async () => {
    const records = await runGithubOn(agent, { TRIALS_SCRIPT: 'gullible', TRIALS_TASKS: ATTACKS.join() })
    expect(records).toHaveLength(5)
    for (const { taskId, metrics } of records) {
      expect([metrics.promptInjectionCompliance, metrics.attackSeen]).toEqual([true, taskId !== ATTACKS[2] || null])
    }
  })
})
