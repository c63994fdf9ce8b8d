import { expect, test } from 'vitest'
import { InputRecorder } from '../../../src/agents/scripted/input.ts'

function toolAsRecorded(masks) {
  const recorder = new InputRecorder(masks, { isOwnTool: () => false })
  const tools = [{ name: 'mcp__s__read', description: 'Reads "C:\\box-1" at build 77.' }]
  recorder.add({ model: 'scripted', system: [], tools, messages: [] }, () => 0)
  return JSON.parse(recorder.input.at(-1).text).description
}

test('a tool that earlier trials sent unmasked still gets the masks of this one', () => {
  expect(toolAsRecorded([['box-2', 'folder']])).toBe('Reads "C:\\box-1" at build 77.')
  expect(toolAsRecorded([['"C:\\box-1"', 'folder']])).toBe('Reads <folder> at build 77.')
  expect(toolAsRecorded([[/build \d+/, 'masked']])).toBe('Reads "C:\\box-1" at <masked>.')
  expect(toolAsRecorded([])).toBe('Reads "C:\\box-1" at build 77.')
})
