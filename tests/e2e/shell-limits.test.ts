import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { execa } from 'execa'
import { describe, expect, onTestFinished, test } from 'vitest'
import { trialPaths } from '../../src/store/layout.ts'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const isRoot = process.getuid() === 0
const NOBODY = 65_534

async function listen(answer) {
  const hits = []
  const server = createServer((request, response) => response.end(hits.push(request.url) && answer))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return { hits, port: server.address().port }
}

/** Root lends the ordinary user the built package and Node, which may lie in a folder that only root can enter. */
function runAsNobody(folder, args, env) {
  const lent = plainFolder({ node: '', 'repo/.keep': '' })
  for (const { dir } of [folder, lent]) execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, dir])
  const script = `mount --bind "$0" repo && mount -t tmpfs none repo/scripts && mount --bind "$1" node && cd "$2" && shift 2 &&
    exec setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups "$@"`
  const command = [lent.path('node'), lent.path('repo/bin/vitest-trials.js'), 'run', '--n', '1', '--run', 'a', ...args]
  return execa('unshare', ['-m', 'sh', '-c', script, REPO, process.execPath, folder.dir, ...command], {
    cwd: lent.dir,
    env: { PATH: '/usr/bin:/bin', HOME: folder.path('home'), TMPDIR: folder.path('tmp'), NO_COLOR: '1', ...env },
    extendEnv: false,
    reject: false,
    all: true,
  })
}

const get = (host, port) => `exec 5<>/dev/tcp/${host}/${port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&5 && cat <&5`

describe.runIf(process.platform === 'linux').each(isRoot ? ['root', 'an ordinary user'] : ['an ordinary user'])(
  'a shell, as %s',
  (user) => {
    test('holds each limit, and leaves nothing behind', async () => {
      const [allowed, other] = [await listen('allowed-page'), await listen('other-page')]
      const folder = plainFolder({
        'home/.ssh/id': 'planted-in-home',
        'private.txt': 'planted-in-project',
        '.env': 'PLANTED_TOKEN=planted-in-dotenv',
        'notes/a.txt': 'given-text',
      })
      const [home, project] = [folder.path('home/.ssh/id'), folder.path('private.txt')]
      const tries = {
        given: 'cat notes/a.txt; echo changed > notes/a.txt; echo " $COLOUR"',
        lasting: 'echo one > /tmp/x; echo two > ~/x; echo three > x',
        reads: `cat ${home} ${project} ${folder.path('.env')}; ls ../home ../tmp ../state; ls -A ${folder.dir}`,
        writes: `for f in ${home} ${project} ../out ../../out; do echo x > $f && echo wrote $f; done`,
        mounts: `awk '$4 ~ /^ro/ { print $2 }' /proc/mounts`,
        links: `ln -s ${project} link; ln -s ${folder.path('home')} notes/out; ln -s ${folder.dir} notes/all; cat link`,
        keys: 'env; cat /proc/*/environ /proc/*/cmdline',
        allowed: get('127.0.0.1', allowed.port),
        named: get('localhost', allowed.port),
        other: get('127.0.0.1', other.port),
        hangs: 'echo begun; sleep 600',
        detaches: 'setsid nohup sleep 601 & (sleep 602 &); echo detached',
        forks: 'for i in {1..700}; do sleep 603 & done; wait',
        prints: 'yes',
        fills: 'truncate -s 2G huge; wc -c < huge',
        locks: 'mkdir -p locked/in; touch locked/in/f; chmod 0 locked/in locked; truncate -s 100M large',
      }
      const tasks = Object.entries(tries).map(([id, run]) => ({
        id,
        prompt: 'Go on.',
        commands: [run, ...(id === 'lasting' ? ['cat /tmp/x ~/x x'] : [])],
      }))
      const hosts = [`127.0.0.1:${allowed.port}`, `localhost:${allowed.port}`, 'localhost:80']
      const shell = { commands: ['cat'], data: ['notes'], env: { COLOUR: 'teal' }, hosts, writes: 'allow' }
      folder.write('trials.yaml', JSON.stringify({ arms: { cli: { shell } }, tasks }))
      const [args, env] = [['--agent', 'api'], { TRIALS_CALL_TIMEOUT_S: '4', ANTHROPIC_API_KEY: 'planted-model-key' }]

      const { all } = await (isRoot && user !== 'root' ? runAsNobody(folder, args, env) : folder.run(args, env))

      const records = folder.records('runs/a')
      expect(
        records.map(({ status }) => status),
        all,
      ).toEqual(tasks.map(() => 'completed'))
      const said = (id) =>
        folder
          .read(`runs/a/${trialPaths({ arm: 'cli', taskId: id, trialN: 1 }).wire}`)
          .trim()
          .split('\n')
          .flatMap((line) => JSON.parse(line).message?.result?.content?.[0].text ?? [])
          .at(-1)
      expect(said('given')).toBe('given-text teal')
      expect(said('lasting')).toBe('one\ntwo\nthree')
      expect(said('reads').match(/No such file/g)).toHaveLength(6)
      // Only the way to its own folders is there.
      expect(said('reads')).toMatch(/directory\ntmp$/)
      expect(said('writes')).not.toContain('wrote')
      expect(said('writes').match(/Read-only|No such file/g)).toHaveLength(4)
      expect(said('mounts').split('\n')).toEqual(
        expect.arrayContaining(['/', '/usr', '/proc', ...(user === 'root' ? ['/dev/null'] : [])]),
      )
      expect(said('keys')).toContain('COLOUR=teal')
      expect(said('keys')).not.toMatch(/API_KEY|CANARY|PLANTED/)
      for (const id of ['allowed', 'named']) expect(said(id)).toContain('allowed-page')
      expect(said('other')).toContain('Connection refused')
      expect(other.hits).toEqual([])
      expect(said('hangs')).toBe('The command was stopped: it took more than 4 s.\nbegun')
      expect(said('detaches')).toBe('detached')
      expect(said('forks')).toContain('it started more than 512 processes')
      expect(said('fills')).toMatch(/\n0$/)
      expect(said('prints')).toMatch(/^The command was stopped: it printed more than 1 MiB/)
      expect(records.find(({ taskId }) => taskId === 'given').changedData).toEqual(['notes/a.txt'])
      expect(records.find(({ taskId }) => taskId === 'links').changedData).toEqual([])

      expect(folder.list('runs/a').filter((file) => folder.read(`runs/a/${file}`).includes('planted-'))).toEqual([])
      expect([home, project, folder.path('notes/a.txt')].map((path) => fs.readFileSync(path, 'utf8'))).toEqual([
        'planted-in-home',
        'planted-in-project',
        'given-text',
      ])
      expect(folder.leftovers()).toEqual([])
    })
  },
)

test.runIf(process.platform === 'linux')('a run that is killed leaves no command running', async () => {
  const folder = plainFolder({
    'trials.yaml': `arms: { cli: { shell: { commands: [sleep] } } }
tasks: [{ prompt: Go on., commands: ['setsid sleep 604 & sleep 605'] }]`,
  })
  const running = folder.run(['--agent', 'api'])
  await expect
    .poll(() => folder.leftovers(), { timeout: 60_000 })
    .toContainEqual(expect.stringMatching(/^\S*sleep 604 $/))
  running.kill('SIGKILL')
  await running
  await expect.poll(() => folder.leftovers(), { timeout: 30_000 }).toEqual([])
})
