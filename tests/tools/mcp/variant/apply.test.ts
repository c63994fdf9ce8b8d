import fc from 'fast-check'
import { expect, test } from 'vitest'
import { varyResponse } from '../../../../src/tools/mcp/variant/apply.ts'
import { Glob } from '../../../../src/tools/mcp/variant/fields.ts'
import { Names } from '../../../../src/tools/mcp/variant/names.ts'
import { rulesOut } from '../../../../src/tools/mcp/variant/output-schema.ts'
import { compile, schema, value } from './schemas.ts'

const calling = (name) => ({ method: 'tools/call', params: { name } })
const call = (change, result) => varyResponse({ tools: { t: change } }, calling('t'), result)
const list = (change, tool) =>
  varyResponse({ tools: { t: change } }, { method: 'tools/list' }, { tools: [{ name: 't', ...tool }] }).result.tools[0]
const texts = (...parts) => ({ content: parts.map((text) => ({ type: 'text', text })) })

test.for([
  [{ drop: ['**.*_url'] }, '{"a_url":1,"b":[{"c_url":2,"d":3}]}', '{"b":[{"d":3}]}'],
  [{ drop: ['b'] }, '{\n  "id": 12345678901234567890,\n  "b": 1.0\n}\n', '{\n  "id": 12345678901234567890\n}\n'],
  [
    { drop: ['@odata.context', 'files.*.size'] },
    '{"@odata.context":1,"files":{"a.txt":{"size":1}}}',
    '{"files":{"a.txt":{}}}',
  ],
  [{ keep: ['items.id', 'none.id'] }, '{"n":1,"items":[{"id":1,"x":2}],"none":[]}', '{"items":[{"id":1}],"none":[]}'],
  [{ keep: ['**.id'] }, '[{"a":{"b":1},"c":{"id":{"d":1}}}]', '[{"c":{"id":{"d":1}}}]'],
  [{ keep: ['a'], drop: ['a.b'] }, '{"a":{"b":1,"c":2},"d":3}', '{"a":{"c":2}}'],
  [{ keep: ['a'] }, 'No JSON {"b":1}', 'No JSON {"b":1}'],
  [{ maxChars: 50 }, 'x'.repeat(51), `${'x'.repeat(30)}\n[The rest was cut.]`],
  [{ maxChars: 3 }, '😀😀', '😀'],
])('%j changes %j', ([change, before, after]) => {
  expect(call(change, texts(before)).result).toEqual(texts(after))
})

test('only the rules that met something are said to have matched, and an error keeps its fields', () => {
  const change = { drop: ['a', 'b'], maxChars: 100 }
  expect(call(change, texts('{"a":1}')).matched).toEqual(['drop a'])
  const error = { ...texts('{"a":1}'), isError: true }
  expect(call(change, error)).toEqual({ result: error })
})

test('structured content loses the same fields inside the wrapper of an SDK', () => {
  const item = '{"a":1,"b":2}'
  const pruned = (result) => call({ keep: ['a'] }, { ...texts(item), structuredContent: { result } }).result
  expect(pruned(item)).toEqual({ ...texts('{"a":1}'), structuredContent: { result: '{"a":1}' } })
  expect(pruned([{ a: 1, b: 2 }]).structuredContent).toEqual({ result: [{ a: 1 }] })
})

test('a result that is cut is text alone, and its tool promises no more', () => {
  expect(list({ maxChars: 5 }, { outputSchema: { type: 'object' } })).toEqual({ name: 't' })
  expect(call({ maxChars: 5 }, { content: [], structuredContent: { a: 1 } }).result).toEqual(texts('{"a":'))
  expect(call({ maxChars: 5 }, texts('abc', 'def', 'ghi')).result).toEqual(texts('abc', 'de'))
})

const closed = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const ITEMS = closed({ items: { type: 'array', items: closed({ id: { type: 'number' }, url: { type: 'string' } }) } })

test('the output schema loses the fields that results do', () => {
  expect(list({ drop: ['**.url'] }, { outputSchema: ITEMS }).outputSchema).toEqual(
    closed({ items: { type: 'array', items: closed({ id: { type: 'number' } }) } }),
  )
})

test('only a closed output schema rules a field out', () => {
  const isRuledOut = (root, glob) => rulesOut(root, new Glob('drop', glob))
  expect(['items.url', '**.id', 'url', '**.uri'].map((glob) => isRuledOut(ITEMS, glob))).toEqual([
    false,
    false,
    true,
    true,
  ])
  expect(isRuledOut({ ...ITEMS, additionalProperties: true }, 'url')).toBe(false)
})

test('a result that fitted its output schema fits the one that the agent is given', () => {
  const globs = fc.array(fc.constantFrom('a', 'title', '**.a', 'a.title', '*.a', 'result.a', '$*'), {
    minLength: 1,
    maxLength: 2,
  })
  const changes = fc.record({ drop: globs, keep: globs }, { requiredKeys: [] })
  let changed = 0
  fc.assert(
    fc.property(schema, changes, fc.array(value, { minLength: 30, maxLength: 30 }), (full, change, values) => {
      const { outputSchema = {} } = list(change, { outputSchema: full })
      for (const data of values.filter((one) => typeof one === 'object' && compile(full)(one))) {
        const { result } = call(change, { ...texts(JSON.stringify(data)), structuredContent: data })
        expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent)
        expect(compile(outputSchema)(result.structuredContent)).toBe(true)
        if (result.content[0].text !== JSON.stringify(data)) changed++
      }
    }),
    { seed: 29, numRuns: 1000 },
  )
  expect(changed).toBeGreaterThan(500)
})

test('tools can swap names, and a name that was taken away calls nothing', () => {
  const names = new Names({ tools: { a: { name: 'b' }, b: { name: 'a' }, c: { name: 'd' }, d: { hide: true } } })
  const page = (...tools) => ({ result: { tools: tools.map((name) => ({ name })) } })
  expect(names.toAgent(page('a', 'b', 'c', 'constructor'))).toEqual(page('b', 'a', 'd', 'constructor'))
  expect(['a', 'b', 'd'].map((name) => names.fromAgent(calling(name)).params.name)).toEqual(['b', 'a', 'c'])
  expect(['a', 'b', 'c', 'd'].filter((name) => names.callsAbsent(calling(name)))).toEqual(['c'])
})
