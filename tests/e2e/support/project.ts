import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'

export const REPO = fileURLToPath(new URL('../../..', import.meta.url)).replace(/\/$/, '')

export const bundled = (name) => join(REPO, 'experiments', name, 'experiment.ts')

/**
 * A user's project in a temp folder. Its commands get an environment built here, so neither the developer's `.env` nor
 * their `TRIALS_*` or model settings reach a test. Pass `keep` outside a test, and call `remove` yourself.
 */
export function createProject(files = {}, { experiments = ['experiment.ts'], prefix = 'e2e-', keep = false } = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), prefix)))
  const path = (...parts) => join(dir, ...parts)
  const write = (name, content) => {
    fs.mkdirSync(dirname(path(name)), { recursive: true })
    fs.writeFileSync(path(name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 })
  }
  const read = (name) => fs.readFileSync(path(name), 'utf8')
  const json = (name) => JSON.parse(read(name))
  const list = (name) =>
    fs.existsSync(path(name))
      ? fs
          .readdirSync(path(name), { recursive: true })
          .filter((file) => fs.statSync(path(name, file)).isFile())
          .sort()
      : []

  fs.symlinkSync(join(REPO, 'node_modules'), path('node_modules'))
  fs.mkdirSync(path('tmp'))
  write('package.json', '{ "type": "module" }')
  const projects = experiments.map((file) => `{ plugins: [trials(${JSON.stringify(file)})] }`)
  write(
    'vitest.config.ts',
    `import { trials } from ${JSON.stringify(join(REPO, 'dist/src/index.js'))}
     export default { cacheDir: '.cache', test: { projects: [${projects}] } }`,
  )
  for (const [name, content] of Object.entries(files)) write(name, content)

  const start = (script, args, env, options) =>
    execa(process.execPath, [script, ...args], {
      cwd: dir,
      env: {
        PATH: process.env.PATH,
        HOME: path('home'),
        TMPDIR: path('tmp'),
        NO_COLOR: '1',
        TRIALS_OUT: 'out',
        TRIALS_RUN: 'run',
        ...env,
      },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: 'ignore',
      ...options,
    })

  const project = {
    dir,
    path,
    write,
    read,
    has: (name) => fs.existsSync(path(name)),
    json,
    list,
    /** Runs Vitest. Unless `env` says otherwise, the run folder is `out/<experiment>/run`. */
    vitest: (args, env = {}, options = {}) => start(join(REPO, 'node_modules/vitest/vitest.mjs'), args, env, options),
    /** Runs the `vitest-trials` command. */
    cli: (args, env = {}) => start(join(REPO, 'bin/vitest-trials.js'), args, env, {}),
    records: (runDir) =>
      list(`${runDir}/results`)
        .filter((file) => /^[^/]+\/[^/]+\/\d+\.json$/.test(file))
        .map((file) => json(`${runDir}/results/${file}`)),
    /** Temp folders and processes that are still there. */
    leftovers: () => [
      ...fs.readdirSync(path('tmp')).filter((name) => /^(tmp\.|trials-)/.test(name)),
      ...processesIn(dir),
    ],
    remove: () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }),
  }
  if (!keep) onTestFinished(project.remove)
  return project
}

/** The command lines of the processes that name the folder or, on Linux, work in it. */
function processesIn(dir) {
  if (!fs.existsSync('/proc/self')) {
    return execFileSync('ps', ['axww', '-o', 'command'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(dir))
  }
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const command = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')
      return /^\d+$/.test(pid) && (command.includes(dir) || fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(dir))
        ? [command]
        : []
    } catch {
      return []
    }
  })
}
