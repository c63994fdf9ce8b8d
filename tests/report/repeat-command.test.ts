import { expect, test } from 'vitest'
import { repeatCommand, runCommand } from '../../src/report/repeat-command.ts'

test('the command selects one trial, though its names have dots', () => {
  const command = repeatCommand({ experiment: 'shop', settings: {} }, { taskId: 'a.b', arm: 'v1.0', trialN: 1 }, null)
  const pattern = new RegExp(/-t '(.*)'$/.exec(command)[1])
  const names = ['a.b on v1.0 #1', 'a-b on v1.0 #1', 'a.b on v1-0 #1', 'a.b on v1.0 #10']
  expect(names.filter((name) => pattern.test(name))).toEqual(['a.b on v1.0 #1'])
})

test("a command keeps the user's text as text, and is for the way that the run was started", () => {
  const [start, asked] = [
    { experiment: 'shop', definition: 'my shop.yaml' },
    { run: 'first', seed: "it's $(here)" },
  ]
  expect(runCommand({ ...start, startedBy: 'vitest' }, asked, ['-t', 'a b'])).toBe(
    "TRIALS_RUN=first TRIALS_SEED='it'\\''s $(here)' npx vitest run --project shop -t 'a b'",
  )
  expect(runCommand({ ...start, startedBy: 'run' }, { ...asked, live: true, tasks: ['a*', 'b'] })).toBe(
    "TRIALS_SEED='it'\\''s $(here)' npx vitest-trials run 'my shop.yaml' --run first --live --tasks 'a*,b'",
  )
})
