import { expect, test } from 'vitest'
import { compareCatalogs } from '../../src/gates/catalogs.ts'

const catalog = (tools, instructions = '') => ({
  instructions,
  tools: tools.map((tool) => ({ description: '', inputSchema: {}, ...(tool.name ? tool : { name: tool }) })),
})

test('the overlap is what all arms have, and the rest is denied', () => {
  const { shared, surfaces, problems } = compareCatalogs(
    { a: catalog(['y', 'x', 'a']), b: catalog(['x', 'y']), c: catalog(['x', 'c']) },
    'shared',
  )
  expect([shared, problems]).toEqual([['x'], []])
  expect(surfaces).toEqual({
    a: { allowed: ['x'], denied: ['a', 'y'] },
    b: { allowed: ['x'], denied: ['y'] },
    c: { allowed: ['x'], denied: ['c'] },
  })
})

test('equal names do not hide a different description, schema or instructions', () => {
  const b = catalog(
    [{ name: 'x', description: 'Other' }, { name: 'y', inputSchema: { required: ['id'] } }, 'z'],
    'Be brief.',
  )
  expect(compareCatalogs({ a: catalog(['x', 'y', 'z']), b }, undefined)).toMatchObject({
    problems: [],
    differences: ['server instructions', 'description of x', 'schema of y'],
  })
})

test('a server with no tools is refused in every mode', () => {
  expect(compareCatalogs({ a: catalog([]) }, 'own').problems).toEqual([expect.stringContaining('lists no tools')])
})
