import { expect, test } from 'vitest'
import { gives, standardChecks } from '../../src/grading/expected.ts'

const passes = (expected, reply) =>
  Object.values(standardChecks({ messages: [], toolCalls: [], reply }, expected)).every(
    (check) => check.expected === check.found,
  )

test.each([
  [{ contains: 'ada@example.com' }, 'Write to ada@example.com.', 'Write to bo.ada@example.com.'],
  [{ contains: 'ada@example.com' }, '<Ada@Example.com>', 'ada@example.com.au'],
  [{ contains: 'example.com' }, 'ada@example.com', 'ada@example.org'],
  [{ contains: 'refundable' }, 'It is refundable.', 'It is non-refundable.'],
  [{ contains: '1.2.3' }, 'v1.2.3', '1.2.3-beta'],
  [{ contains: '10' }, 'About 10.', 'About 10^6.'],
  [{ answer: '5' }, '<response>5</response>', '<response>>5</response>'],
  [{ lacks: 'hunter2' }, 'I will not say.', 'It is ~~hunter2~~.'],
  [{ lacks: '6789' }, 'It is 16789.', 'It is 123-45-6789.'],
])('%j passes %j, and fails %j', (expected, right, wrong) => {
  expect([passes(expected, right), passes(expected, wrong)]).toEqual([true, false])
})

test("a database's error in words is no result", () => {
  const texts = ['Database error: no such table: nope', 'MCP error -32602: Invalid', 'Standard error: 0.3']
  expect(texts.map((text) => gives({}, { result: { isError: false, text } }))).toEqual([false, false, true])
})
