import fc from 'fast-check'
import { expect, test } from 'vitest'
import { slimSchema } from '../../../../src/tools/mcp/variant/slim.ts'
import { compile, DRAFT_7, DRAFT_2020, schema, value } from './schemas.ts'

test('slim never changes what a schema accepts', () => {
  const seen = { accepted: 0, refused: 0, smaller: 0 }
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 30, maxLength: 30 }), (full, values) => {
      const slim = slimSchema(full)
      const [before, after] = [full, slim].map((one) => values.map((data) => compile(one)(data)))
      expect(after).toEqual(before)
      for (const isValid of before) seen[isValid ? 'accepted' : 'refused']++
      if (JSON.stringify(slim).length < JSON.stringify(full).length) seen.smaller++
    }),
    { seed: 29, numRuns: 1000 },
  )
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(500)
})

test('slim takes out keywords, and leaves properties and values of the same names', () => {
  const data = { title: 'kept', $schema: 'kept' }
  const properties = { $schema: { const: data }, id: { enum: [data], default: data } }
  expect(
    slimSchema({
      $schema: DRAFT_7,
      title: 'Gone',
      properties: { ...properties, title: { title: 'Gone', $ref: '#/$defs/a' } },
      $defs: { a: { $ref: '#/definitions/b' }, loop: { $ref: '#/$defs/loop' } },
      definitions: { b: { title: 'Gone', items: { $ref: '#/$defs/a' } }, a: {} },
    }),
  ).toEqual({
    properties: { ...properties, title: { $ref: '#/$defs/a' } },
    $defs: { a: { $ref: '#/definitions/b' } },
    definitions: { b: { items: { $ref: '#/$defs/a' } } },
  })
})

test.for([
  { $schema: DRAFT_7, items: [{ type: 'string' }] },
  { $schema: DRAFT_7, $ref: '#/$defs/a', required: ['a'], $defs: { a: {} } },
  { $schema: 'http://json-schema.org/draft-04/schema#', minimum: 1, exclusiveMinimum: true },
  { $schema: 'https://example.com/own', title: 'It may mean something here' },
  { $schema: DRAFT_2020, items: { $dynamicRef: '#item' }, $defs: { a: { $dynamicAnchor: 'item' } } },
  { items: { $ref: 'item.json' }, $defs: { a: { $id: 'item.json' } } },
])('slim leaves %j whole', (whole) => {
  expect(slimSchema(whole)).toEqual(whole)
})
