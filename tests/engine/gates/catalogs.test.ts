import { expect, test } from 'vitest'
import { compareCatalogs } from '../../../src/engine/gates/catalogs.ts'
import { fateOf } from '../../../src/engine/gates/shown.ts'

const catalog = (tools, instructions = '') => ({
  instructions,
  tools: tools.map((tool) => ({ description: '', inputSchema: {}, ...(tool.name ? tool : { name: tool }) })),
})

test('the overlap is what all arms have, and the rest is denied', () => {
  const { shared, surfaces, problems } = compareCatalogs(
    { a: catalog(['y', 'x', 'a']), b: catalog(['x', 'y']), c: catalog(['x', 'c']) },
    'shared',
    'shop',
  )
  expect([shared, problems]).toEqual([['x'], []])
  expect(surfaces).toEqual({
    a: { shop: { allowed: ['x'], denied: ['a', 'y'] } },
    b: { shop: { allowed: ['x'], denied: ['y'] } },
    c: { shop: { allowed: ['x'], denied: ['c'] } },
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

test("a tool is its server's: one name on two servers is two tools", () => {
  const catalogs = {
    'a/left': catalog(['x']),
    'a/right': catalog(['x'], 'Hi.'),
    'b/left': catalog(['x']),
    'b/right': catalog(['y']),
  }
  expect(compareCatalogs(catalogs, 'shared', 'shop')).toMatchObject({
    shared: ['left/x'],
    only: { a: ['right/x'], b: ['right/y'] },
    differences: ['instructions of right'],
    surfaces: { a: { left: { allowed: ['x'], denied: [] }, right: { allowed: [], denied: ['x'] } } },
  })
})

test('an empty overlap is refused', () => {
  const { problems } = compareCatalogs({ a: catalog(['x']), b: catalog(['y']) }, 'shared', 'shop')
  expect(problems[0]).toBe('The arms have no tool in common.')
})

test("a tool that one agent drops stops no run, and only 'shared' takes it from the other arm", () => {
  const catalogs = { a: { ...catalog(['x', 'y', 'widget']), dropped: ['y', 'widget'] }, b: catalog(['x', 'y']) }
  expect(compareCatalogs(catalogs, undefined, 'shop')).toMatchObject({
    problems: [],
    surfaces: { a: { shop: { allowed: ['x'], denied: [] } }, b: { shop: { allowed: ['x', 'y'], denied: [] } } },
  })
  expect(compareCatalogs(catalogs, 'shared', 'shop').surfaces.b).toEqual({ shop: { allowed: ['x'], denied: ['y'] } })
})

test.each([
  ['Use wisely. '.repeat(400), 'Use wisely. '.repeat(300), 'cut'],
  ['It finds an order by its zero\u200bwidth ｆｕｌｌ id', 'It finds an order by its zerowidth full id', 'normalised'],
  [
    'The start of this text stays, the middle goes, and the end of this text stays too',
    'The start of this text stays… of this text stays too',
    'middle',
  ],
  ['Gets an order, by its id or its number.', 'Another text.', 'all'],
])('what became of a text is told apart: %#', (written, shown, loss) => {
  expect(fateOf(written, shown).loss).toBe(loss)
})
