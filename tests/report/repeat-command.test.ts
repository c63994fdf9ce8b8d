import { expect, test } from 'vitest'
import { repeatCommand } from '../../src/report/repeat-command.ts'

test('the command selects one trial, though its names have dots', () => {
  const command = repeatCommand('shop', {}, { taskId: 'a.b', arm: 'v1.0', trialN: 1 }, null)
  const pattern = new RegExp(/-t '(.*)'$/.exec(command)[1])
  const names = ['a.b on v1.0 #1', 'a-b on v1.0 #1', 'a.b on v1-0 #1', 'a.b on v1.0 #10']
  expect(names.filter((name) => pattern.test(name))).toEqual(['a.b on v1.0 #1'])
})
