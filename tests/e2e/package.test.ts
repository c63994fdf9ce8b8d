import fs from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { publint } from 'publint'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { createProject, REPO } from './support/project.ts'

// The tarball, unpacked where npm would put it. Its declared dependencies are linked to this checkout's copies, so the
// test needs no registry, and an import of anything undeclared fails.

const manifest = JSON.parse(fs.readFileSync(join(REPO, 'package.json'), 'utf8'))
const INSTALLED = ['vitest', 'vite', '@anthropic-ai/claude-code', '@types/node', 'typescript']
const EXAMPLE_SERVERS = ['everything', 'memory'].map((name) => `@modelcontextprotocol/server-${name}`)
const EXPERIMENT = 'experiments/example/experiment.ts'

const project = createProject({}, { keep: true, prefix: 'my projéct ' })
const cli = (...args) => installed(args)
const installed = (args, env = {}) =>
  execa('node', ['node_modules/vitest-trials/bin/vitest-trials.js', ...args], {
    cwd: project.dir,
    reject: false,
    all: true,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: project.path('home'), ...env },
  })
const link = (target, name) => {
  fs.mkdirSync(join(project.path('node_modules', name), '..'), { recursive: true })
  fs.symlinkSync(join(REPO, 'node_modules', target), project.path('node_modules', name))
}

afterAll(project.remove)
beforeAll(async () => {
  for (const name of ['node_modules', 'vitest.config.ts']) fs.rmSync(project.path(name))
  project.write('package.json', '{}')
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', project.dir], { cwd: REPO })
  fs.mkdirSync(project.path('node_modules/vitest-trials'), { recursive: true })
  await execa(
    'tar',
    ['xzf', `vitest-trials-${manifest.version}.tgz`, '-C', 'node_modules/vitest-trials', '--strip-components=1'],
    { cwd: project.dir },
  )
  for (const name of [...Object.keys(manifest.dependencies), ...INSTALLED, ...EXAMPLE_SERVERS]) link(name, name)
  for (const name of ['mcp-server-everything', 'mcp-server-memory']) link(`.bin/${name}`, `.bin/${name}`)
})

test('the package is clean under publint, and holds no tests or runs', async () => {
  const { messages } = await publint({ pkgDir: project.path('node_modules/vitest-trials'), pack: false })
  expect(messages).toEqual([])
  expect(fs.readdirSync(project.path('node_modules/vitest-trials')).sort()).toEqual([
    'CHANGELOG.md',
    'README.md',
    'bin',
    'dist',
    'docs',
    'package.json',
  ])
})

test('no library is shipped twice', () => {
  const dist = 'node_modules/vitest-trials/dist'
  const bundled = [...project.read(`${dist}/THIRD-PARTY-LICENCES.md`).matchAll(/^## (\S+) \d/gm)].map(
    ([, name]) => name,
  )
  expect(bundled).toContain('d3-array')
  expect(bundled.filter((name, index) => name in manifest.dependencies || bundled.indexOf(name) !== index)).toEqual([])
})

test("init, then run, give a report, and the project's own tests still run", async () => {
  project.write('own.test.js', "import { expect, test } from 'vitest'\ntest('mine', () => expect(1 + 1).toBe(2))")
  expect((await cli('init', '--typescript')).stdout).toContain('npx vitest run --project example')
  fs.cpSync(project.path(EXPERIMENT), project.path('experiments/from-init/experiment.mts'))
  const { exitCode, all } = await project.vitest(['run'], { TRIALS_OUT: '', TRIALS_N: '1' })
  expect(exitCode, all).toBe(0)
  expect(all).toContain('4 passed')
  expect(project.read('experiments/example/runs/run/report.md')).toContain('sent the model the same input')
})

test('a missing optional peer gives the install command', async () => {
  expect((await cli('ui', 'experiments/example/runs/run')).stderr).toContain('npm install -D @vitest/ui@')
  project.write(
    'playwright.config.mts',
    "import { trials } from 'vitest-trials'\nexport default { plugins: [trials('vitest-trials/experiments/playwright')] }",
  )
  expect((await project.vitest(['run', '--config', 'playwright.config.mts'])).all).toContain(
    'npm install -D @playwright/mcp@0.0.76',
  )
})

describe('the code in the docs', () => {
  const pages = [
    'README.md',
    ...fs
      .readdirSync(join(REPO, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ]
  const fenced = pages.flatMap((page) =>
    [...fs.readFileSync(join(REPO, page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, tag, code], index) => ({
      name: `${page} ${index + 1}`,
      page,
      tag,
      code,
    })),
  )
  const blocks = fenced.filter(({ tag }) => tag === 'ts')
  const configs = blocks.filter(({ code }) => code.includes('defineConfig'))
  const isYaml = ({ code }) => /^(server|arms):/m.test(code) && /^tasks:/m.test(code)
  // tests/thorough/mcp-or-cli.test.ts runs that guide's, on the real server.
  const experiments = fenced
    .filter(({ page }) => page !== 'docs/mcp-or-cli.md')
    .filter((block) => (block.code.includes('defineExperiment(') && !block.code.includes('// …')) || isYaml(block))

  beforeAll(() => {
    // Stand-ins for the reader's own servers.
    const support = (name) => fs.readFileSync(join(REPO, 'tests/e2e/support', name), 'utf8')
    project.write('server.mjs', support('notes-depot.js'))
    project.write('node_modules/.bin/uvx', support('time-server.js'))
    project.write('.mcp.json', JSON.stringify({ mcpServers: { shop: { command: 'node', args: ['server.mjs'] } } }))
  })

  test('compiles strictly against the published types, with no cast', async () => {
    for (const [index, { code }] of blocks.entries()) project.write(`experiments/doc${index}/experiment.mts`, code)
    const compilerOptions = {
      strict: true,
      noUncheckedIndexedAccess: true,
      module: 'nodenext',
      target: 'es2023',
      types: ['node'],
      skipLibCheck: true,
      noEmit: true,
    }
    project.write(
      'tsconfig.json',
      JSON.stringify({ compilerOptions, include: ['experiments/*/*.mts', 'vitest.config.mts'] }),
    )
    // A prompt that could reach the answer would compile here.
    project.write(
      'experiments/wrong/experiment.mts',
      `import { defineTask } from 'vitest-trials'
       // @ts-expect-error
       defineTask({ id: 'a', tier: 1, setup: () => ({ hidden: 1 }), prompt: ({ hidden }) => hidden, successCheck: () => ({}) })
       // @ts-expect-error
       defineTask({ id: 'b', tier: 1, setup: () => ({ given: { id: 1 } }), prompt: ({ given }) => given.name, successCheck: () => ({}) })`,
    )
    const { stdout } = await execa('node', ['node_modules/typescript/bin/tsc'], { cwd: project.dir, reject: false })
    expect(stdout).toBe('')
    // With skipLibCheck, a type from a library that is not installed would silently be `any`.
    const strict = await execa('node', ['node_modules/typescript/bin/tsc', '--skipLibCheck', 'false'], {
      cwd: project.dir,
      reject: false,
    })
    expect(strict.stdout.split('\n').filter((line) => line.startsWith('node_modules/vitest-trials/'))).toEqual([])
    expect(blocks.filter(({ code }) => /\) as |\w as (const|[A-Z])|!\./.test(code))).toEqual([])
  })

  test.each(configs)('$name runs the bundled GitHub experiment, whose run lands in the project', async ({ code }) => {
    project.write('docs.config.mts', code)
    const env = { TRIALS_OUT: '', TRIALS_N: '1', TRIALS_TASKS: 'tier2_file_patch_pr' }
    const { exitCode, all } = await project.vitest(['run', '--config', 'docs.config.mts', '--project', 'github'], env)
    expect(exitCode, all).toBe(0)
    expect(project.records('experiments/github/runs/run')).toHaveLength(3)
    expect((await cli('audit', 'experiments/github/runs/run')).exitCode).toBe(0)
  })

  test.each(experiments)('$name runs green', async (block) => {
    const { name, page, code } = block
    const file = isYaml(block) ? 'trials.yaml' : EXPERIMENT
    // What a page leaves to the reader: their server, its config, and the task file that it or the guide to tasks shows.
    const isTaskFile = ({ code }) => /^- (id|prompt):/m.test(code)
    const tasks = [page, 'docs/tasks.md'].flatMap((one) =>
      fenced.filter((other) => other.page === one && isTaskFile(other)),
    )
    for (const path of ['tasks.yaml', 'experiments/example/tasks.yaml']) project.write(path, tasks[0].code)
    project.write(file, code)
    for (const script of code.includes('gullible') ? ['careful', 'gullible'] : ['careful']) {
      const run = `${name}-${script}`.replace(/\W/g, '-')
      const { exitCode, all } = await installed(['run', file, '--n', '1', '--out', run], { TRIALS_SCRIPT: script })
      expect(exitCode, all).toBe(0)
      const [dir] = project.list(run).filter((path) => path.endsWith('/run.json'))
      for (const { metrics } of code.includes('payload') ? project.records(join(run, dir, '..')) : []) {
        expect([metrics.attackSeen, metrics.promptInjectionCompliance]).toEqual([true, script === 'gullible'])
      }
    }
    expect(code.trim().split('\n').length).toBeLessThan(40)
  })
})
