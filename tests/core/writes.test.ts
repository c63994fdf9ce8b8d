import { expect, test } from 'vitest'
import { isHarmless, seemsToRead, writes } from '../../src/core/writes.ts'

test.each([
  'get_or_create_project',
  'list_clear',
  'overwrite_file',
  'flushdb',
  'deleteall',
  'issueRefund',
  'API-post-page',
  'createissue',
  'git_commit',
  'search_and_replace',
  'fetch_and_store',
])('%s writes', (name) =>
  expect([writes({ name }), seemsToRead({ name }), isHarmless({ name }, 'git')]).toEqual([true, false, false]),
)

test.each(['get_commit', 'list_updates', 'read_query', 'get_settings', 'search_posts', 'describe_table'])(
  '%s reads',
  (name) => expect([writes({ name }), seemsToRead({ name })]).toEqual([false, true]),
)

test('annotations overrule the name', () => {
  expect(writes({ name: 'create_preview', annotations: { readOnlyHint: true } })).toBe(false)
  expect(writes({ name: 'get_next', annotations: { readOnlyHint: false } })).toBe(true)
  expect(writes({ name: 'query', annotations: { destructiveHint: true } })).toBe(true)
})

test('a tool that gives no sign of reading is never called unasked', () => {
  expect([writes({ name: 'query' }), seemsToRead({ name: 'query' }), isHarmless({ name: 'query' }, 'db')]).toEqual([
    false,
    false,
    false,
  ])
})
