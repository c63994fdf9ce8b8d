import { expect, test } from 'vitest'
import { readSamples } from '../../src/profile/samples.ts'
import { writeProject } from '../load/config/load-config.ts'

const read = (name, text) => readSamples(`${writeProject({ [name]: text })}/${name}`)

test('sample calls keep their values as they are written', () => {
  const input = { code: '007', id: '1234567890123456789', limit: 7 }
  expect(read('calls.yaml', '- { tool: a, input: { code: 007, id: 1234567890123456789, limit: 7 } }')).toEqual([
    { tool: 'a', input },
  ])
  expect(
    read('calls.json', '[{ "tool": "a", "input": { "code": "007", "id": 1234567890123456789, "limit": 7 } }]'),
  ).toEqual([{ tool: 'a', input }])
  expect(() => read('calls.yaml', '- tool: a\n  input:\n    query: issue #42')).toThrow(
    'calls.yaml:3: YAML reads "#42" as a comment',
  )
})
