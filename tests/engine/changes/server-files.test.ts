import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { watchOutputs } from '../../../src/engine/changes/server-files.ts'
import { runFolder } from '../../report/run-folder.ts'

test('a file that grew while trials ran is output, and one that was edited is not', () => {
  const store = runFolder({ arms: ['v1'], n: 1 })
  const files = new Map(['log', 'settings'].map((name) => [name, join(store.dir, name)]))
  const save = (name, text, time) => {
    fs.writeFileSync(files.get(name), text)
    fs.utimesSync(files.get(name), time, time)
  }
  save('log', 'started\n', 1)
  save('settings', '{ "limit": 5 }', 1)
  const notice = watchOutputs(store, files)
  save('log', 'started\ncalled\n', 2)
  save('settings', '{ "limit": 500 }', 2)
  notice()
  expect(JSON.parse(fs.readFileSync(join(store.dir, 'run.json'), 'utf8')).fingerprint.serverOutputs).toEqual(['log'])
})
