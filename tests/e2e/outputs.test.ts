import fs from 'node:fs'
import { expect, test } from 'vitest'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const RELEASED = `${REPO}/tests/released/d5189dd`
const config = JSON.stringify({ mcpServers: { depot: { command: 'node', args: ['server.mjs'] } } })

test('no command replaces its input, or a file of another kind', async () => {
  const project = plainFolder({
    '.mcp.json': config,
    'README.md': '# Mine',
    'trials.yaml':
      'server: { command: node, args: [server.mjs] }\ntasks: [{ id: a, prompt: Go., calls: [list_notes] }]',
    'runs/mine/report.md': '# Mine',
  })
  for (const name of ['profile.json', 'recording.json', 'job-1', 'job-2'])
    fs.cpSync(`${RELEASED}/${name}`, project.path(name), { recursive: true })
  fs.symlinkSync('.mcp.json', project.path('link.json'))
  fs.symlinkSync('job-1', project.path('linked'))
  fs.linkSync(project.path('profile.json'), project.path('twin.json'))
  const kept = ['.mcp.json', 'README.md', 'profile.json', 'recording.json', 'job-1/run.json', 'runs/mine/report.md']
  const before = kept.map((name) => project.read(name))

  for (const [line, why] of [
    ['profile --save .mcp.json', 'is an input'],
    ['profile .mcp.json --save link.json', 'is an input'],
    ['profile --against profile.json --save twin.json', 'is an input'],
    ['profile --markdown README.md', 'is not a profile'],
    ['profile --save recording.json', 'is not a saved profile'],
    ['profile --save x --markdown ./x', 'name one file'],
    ['record recording.json recording.json --trials 1', 'is an input'],
    ['record job-1 job-1/run.json', 'is not a recording'],
    ['record job-1 link.json', 'is not a recording'],
    ['merge linked/results/all job-1 job-2', 'is being merged'],
    ['merge README.md job-1 job-2', 'a file is in its way'],
    ['run --run mine --agent api', 'holds report.md'],
  ]) {
    const { exitCode, all } = await project.cli(line.split(' '))
    expect([line, exitCode, all]).toEqual([line, 2, expect.stringContaining(why)])
  }
  expect(kept.map((name) => project.read(name))).toEqual(before)

  project.write('out.md', '# What has changed for the model\n')
  const again = ['profile --agent api --save profile.json --markdown out.md', 'record job-1 recording.json']
  for (const line of again) expect(await project.cli(line.split(' '))).toMatchObject({ exitCode: 0 })
})
