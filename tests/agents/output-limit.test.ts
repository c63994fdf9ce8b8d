import { expect, test } from 'vitest'
import { OutputReader } from '../../src/agents/output.ts'

test("an agent's output is read up to 64 MiB, and no further", () => {
  const reader = new OutputReader()
  const line = Buffer.from(`${'x'.repeat(2 ** 20 - 1)}\n`)
  for (let count = 0; count < 64; count++) expect(reader.push(line, count)).toHaveLength(1)
  expect(() => reader.push(line, 64)).toThrow("The agent's output is over the limit of 64 MiB.")
})
