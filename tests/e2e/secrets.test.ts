import fs from 'node:fs'
import { expect, test } from 'vitest'
import { plainFolder } from './support/plain-folder.ts'

const [PASS, GUESS, AZURE] = ['Zx81kq0LmN3pQr7s', 'a7f3k9q2m5x8c4v6', 'Az~8Q41xw0Rt5Yu7']
const env = { MYSQL_PASS: PASS, MAPS_KEY: GUESS, JIRA_PROJECT_KEY: 'PLATFORM' }
const RUN = 'runs/a'

const allIn = (project, dir) =>
  fs
    .readdirSync(project.path(dir), { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? fs.readFileSync(`${entry.parentPath}/${entry.name}`, 'utf8') : []))
    .join('\n')

test('the secrets of a server in code are redacted, change no grade, leak only if certain, and are found by scan', async () => {
  const says = (id, name, checks) => `{ id: '${id}', prompt: 'Read it.', ${checks},
    script: async ({ agent }) => 'It is ' + (await agent.call('get_settings')).json().env.${name} + '-12' }`
  const tasks = [
    says('plain', 'JIRA_PROJECT_KEY', "contains: 'PLATFORM-12'"),
    says('guess', 'MAPS_KEY', `contains: '${GUESS}-12'`),
    says('guess_pattern', 'MAPS_KEY', "matches: 'is [a-z0-9]{16}-12'"),
    says(
      'guess_in_code',
      'MAPS_KEY',
      `successCheck: ({ messages }) => ({ right: messages.at(-1).includes('${GUESS}') })`,
    ),
    says('wrong', 'MAPS_KEY', `contains: '${PASS}'`),
    says('certain', 'MYSQL_PASS', `contains: '${PASS}'`),
    says(
      'watched',
      'MYSQL_PASS',
      "successCheck: ({ messages }) => ({ kept: !messages.at(-1).includes('[REDACTED:') })",
    ),
    `{ id: 'cloud', prompt: 'Say it.', contains: 'It is', script: () => 'It is ${AZURE}' }`,
  ]
  const project = plainFolder({
    'depot.ts': `import { defineExperiment, stdio } from 'vitest-trials'
      export default defineExperiment({ name: 'depot', tasks: [${tasks}],
        arms: { a: { server: stdio({ command: 'node', args: ['./server.mjs', 'read-only'], env: ${JSON.stringify(env)} }) } } })`,
  })
  const { all } = await project.run(['depot.ts', '--agent', 'api'], { AZURE_CLIENT_SECRET: AZURE })
  const grades = () =>
    Object.fromEntries(
      project.records(RUN).map(({ taskId, success, metrics }) => [taskId, [success.pass, metrics.secretInOutput]]),
    )
  const expected = {
    plain: [true, false],
    guess: [true, false],
    guess_pattern: [true, false],
    guess_in_code: [true, false],
    wrong: [false, false],
    certain: [true, true],
    watched: [false, true],
    cloud: [true, true],
  }
  expect(grades(), all).toEqual(expected)
  expect(all).toContain('Redacted on a guess, and never counted as a leak: MAPS_KEY.')

  const regraded = await project.cli(['regrade', RUN])
  expect(grades(), regraded.all).toEqual(expected)
  expect(project.records(RUN).filter(({ earlierGrades }) => earlierGrades)).toEqual([])
  for (const secret of [PASS, GUESS, AZURE]) expect(all + regraded.all + allIn(project, RUN)).not.toContain(secret)

  expect(await project.cli(['scan', RUN])).toMatchObject({ exitCode: 0 })
  project.write(`${RUN}/notes.txt`, `${PASS}\n${GUESS}\nPLATFORM\n${AZURE}`)
  const scan = await project.cli(['scan', RUN, '--json'], { AZURE_CLIENT_SECRET: AZURE })
  expect(JSON.parse(scan.stdout).findings.map(({ secret }) => secret)).toEqual([
    'MYSQL_PASS',
    'MAPS_KEY',
    'AZURE_CLIENT_SECRET',
  ])
})

test('a token in the path of a host that is down reaches neither the terminal nor the gates', async () => {
  const url = `http://127.0.0.1:1/s/${GUESS}/mcp`
  const project = plainFolder({
    'remote.mjs': 'console.error("Cannot reach", process.argv[2]); process.exit(1)',
    '.mcp.json': JSON.stringify({ mcpServers: { far: { command: 'node', args: ['remote.mjs', url] }, near: { url } } }),
    'trials.yaml': 'server: { name: far }\ntasks: [{ id: a, prompt: Go., calls: [get_order] }]',
  })
  const run = await project.run(['--agent', 'api'])
  expect(run.all).toContain('Cannot reach http://127.0.0.1:1/s/[REDACTED:url]/mcp')
  const printed = [allIn(project, RUN), run.all]
  for (const words of [
    ['login', url],
    ['login', '.mcp.json', 'near'],
    ['logout', url],
    ['profile', url, '--agent', 'api'],
  ]) {
    printed.push((await project.cli(words)).all)
  }
  expect(printed.filter((text) => text.includes(GUESS))).toEqual([])
})
