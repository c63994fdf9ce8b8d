import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { countContent } from '../../src/agents/scripted/tokens.ts'
import { variantSchema } from '../../src/core/variant-schema.ts'
import { adviseOnSchemas, findLookalikes } from '../../src/profile/advice.ts'
import { adviseOnResult } from '../../src/profile/heavy-fields.ts'

const size = (value) => countContent(JSON.stringify(value))
function tool(name, properties, added = {}) {
  return {
    name,
    inputSchema: { type: 'object', properties },
    schema: { type: 'object', properties: { ...properties, ...added } },
  }
}

test("a schema that many tools repeat is named once, and the agent's own additions never", () => {
  const owner = { type: 'string', description: 'Who owns it. '.repeat(10) }
  const added = { wait: { type: 'boolean', description: 'Whether to wait. '.repeat(10) } }
  const tools = [...'abcde'].map((name) => tool(name, { owner }, added))
  expect(adviseOnSchemas(tools)).toMatchObject([
    { kind: 'repeated-definition', savesTokens: 4 * size(owner), message: expect.stringContaining('properties.owner') },
  ])
})

test('the heaviest properties have their saving, and a variant where one can shorten them', () => {
  const wordy = { type: 'string', description: `The query: words, or "a phrase". ${'It has more rules. '.repeat(90)}` }
  const zones = { type: 'string', enum: Array.from({ length: 80 }, (_, n) => `zone-${n}`) }
  const [first, second] = adviseOnSchemas([tool('search', { wordy, zones, id: { type: 'string' } })])
  const { wordy: description } = variantSchema.parse(parse(first.variant)).tools.search.parameters
  expect([description, first.savesTokens]).toEqual([
    'The query: words, or "a phrase".',
    size(wordy) - size({ ...wordy, description }),
  ])
  expect(second).toMatchObject({
    kind: 'heavy-property',
    savesTokens: size(zones) - size({ type: 'string' }),
    variant: undefined,
  })
})

test('tools that share a description are named together', () => {
  const tools = [...'abc'].map((name) => ({ name, description: name === 'b' ? 'Gets a bee.' : 'Gets data.' }))
  expect(findLookalikes(tools, new Map())).toMatchObject([
    { message: expect.stringMatching(/^a, c have the same description/) },
  ])
})

test('the heavy fields of a result are found inside its list, with links as one', () => {
  const links = Object.fromEntries([...'abcdef'].map((name) => [`${name}_url`, `https://example.com/${name}`]))
  const text = JSON.stringify({
    items: Array(20).fill({ id: 1, body: 'Some words. '.repeat(30), user: { id: 2, ...links } }),
  })
  const [{ variant, savesTokens }] = adviseOnResult('list', { content: [{ type: 'text', text }] }, text)
  expect(parse(variant).tools.list.drop).toEqual(['items.body', '**.*_url'])
  expect(savesTokens).toBe(countContent(text) - size({ items: Array(20).fill({ id: 1, user: { id: 2 } }) }))
})
