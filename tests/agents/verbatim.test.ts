import { expect, test } from 'vitest'
import { verbatim } from '../../src/agents/codex/thread.ts'
import { refuseExpansion } from '../../src/agents/gemini/verbatim.ts'

const here = import.meta.dirname
const onGemini = (prompt) => () =>
  refuseExpansion({ prompt, workDir: here, privateDir: here, servers: [{ name: 'shop' }] })

test.each([
  '/clear',
  '/orders of Ann',
  'See @verbatim.test.ts.',
  `See @"${here}"`,
  'See @verbatim.test.ts:3',
  'See @shop:file:///a',
])('Gemini CLI is not given %j', (prompt) => expect(onGemini(prompt)).toThrow(/for a command|without the @/))

test.each(['/data/orders is where?', 'Write to ann@example.com', 'Ask @ann, @ noon'])(
  'Gemini CLI is given %j',
  (prompt) => expect(onGemini(prompt)).not.toThrow(),
)

test('no part of a message to Codex names a skill with a dollar', () => {
  expect(verbatim('Pay $5 with $git.', [{ name: 'git' }])).toEqual(['Pay $5 with $', 'git.'])
  expect(verbatim('Pay $5 with $git.', [])).toEqual(['Pay $5 with $git.'])
})
