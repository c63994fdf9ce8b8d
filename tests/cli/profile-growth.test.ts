import { expect, test } from 'vitest'
import { compareProfiles } from '../../src/profile/against.ts'
import { describeGrowth } from '../../src/profile/document.ts'
import { renderPlain } from '../../src/report/plain.ts'

function profileOf(tokens, tool) {
  const tools = [{ name: 'now', description: 'Tells the time.', ...tool }]
  const servers = [
    { name: 'time', tokens: tool.tokens, instructions: { text: '', tokens: 0 }, tools, findings: [], calls: [] },
  ]
  return { isEstimate: true, agents: [{ name: 'claude-code', tokens, defers: false, servers }] }
}

test('a comparison accounts for all of the growth that it reports', () => {
  const before = profileOf(74, { tokens: 74, schema: { type: 'object', required: [] } })
  const describe = (after) => renderPlain(describeGrowth(compareProfiles(before, after, null), after, null), 300)
  const reordered = { tokens: 73, schema: { required: [], type: 'object' } }
  expect(describe(profileOf(312, reordered))).toMatch(
    /\(\+238.*now +key order or name +−1.*\+239 of the change is in no/s,
  )
  expect(describe(profileOf(73, reordered))).not.toContain('in no tool')
})
