import { expect, test } from 'vitest'
import { describeUnmatchedFilters } from '../../../src/engine/gates/unmatched-filters.ts'
import { exchangesOf } from '../../../src/tools/mcp/exchanges.ts'

const page = (...names) => ({ id: 1, result: { tools: names.map((name) => ({ name })) } })

function notesFor(filter, response = {}) {
  const entry = { type: 'message', server: 'shop', link: 1, bytes: 1 }
  const exchanges = exchangesOf([
    { ...entry, atMs: 1, from: 'agent', message: { id: 1, method: 'tools/list' } },
    { ...entry, atMs: 2, from: 'server', message: page('get_order', 'delete_order'), ...response },
  ])
  return describeUnmatchedFilters({ name: 'shop', filter: { only: [], hidden: [], ...filter } }, exchanges, 'server')
}

test('a name in a tool filter that matches no tool gets a note', () => {
  expect(notesFor({ hidden: ['delete_orders'], only: [['get_order', 'list_*']] })).toEqual([
    'The server lists no tool that matches "delete_orders" in its excludeTools. Did you mean delete_order?',
    'The server lists no tool that matches "list_*" in its includeTools.',
  ])
})

test('one that hid its tool gets none, and nor does one whose list was too large to log', () => {
  expect(notesFor({ hidden: ['delete_order', 'delete_*', '*_wipe'] }, { changedTo: page('get_order') })).toEqual([])
  expect(notesFor({ hidden: ['delete_order'] }, { message: { id: 1, result: {} }, omitted: true })).toEqual([])
})
