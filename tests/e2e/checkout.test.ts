import fs from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { createProject, REPO } from './support/project.ts'

const PARTS = /^(bin|src|experiments|fixtures|scripts|package\.json|tsconfig.*|vitest\..*)$/

test('a checkout builds itself, runs what was just saved, and leaves a run under way alone', {
  tags: 'slow',
}, async () => {
  const checkout = createProject()
  for (const name of fs.readdirSync(REPO).filter((name) => PARTS.test(name))) {
    fs.cpSync(join(REPO, name), checkout.path(name), { recursive: true, filter: (path) => !path.endsWith('/runs') })
  }
  const options = { cwd: checkout.dir, reject: false, all: true, extendEnv: false, env: { PATH: process.env.PATH } }
  const help = () => execa(process.execPath, ['bin/vitest-trials.js', '--help'], options)

  // The run stands still before it has started its guard or its tap, or loaded the MCP client or the report's page.
  const experiment = checkout.read('experiments/github/experiment.ts')
  checkout.write(
    'experiments/github/experiment.ts',
    `import fs from 'node:fs'
     if (process.env.VITEST_WORKER_ID) fs.writeFileSync('waiting', '')
     while (process.env.VITEST_WORKER_ID && !fs.existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 50))
     ${experiment}`,
  )
  const running = checkout.vitest(['run', '--project', 'github'], {
    TRIALS_N: '1',
    TRIALS_TASKS: 'tier1_repo_inventory',
  })
  try {
    await expect.poll(() => checkout.has('waiting'), { timeout: 120_000 }).toBe(true)
    const built = checkout.list('dist')
    const source = checkout.read('src/cli/main.ts')
    checkout.write('src/cli/main.ts', `${source}\nconst = `)
    expect(await help()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('src/cli/main.ts') })
    expect(checkout.list('dist')).toEqual(built)

    checkout.write('dist/src/left-over.js', '')
    checkout.write('src/cli/main.ts', source.replace('Exit codes', 'Just saved'))
    for (const file of [
      'src/tools/mcp/tap/main.ts',
      'src/system/process/guard-main.ts',
      'src/tools/mcp/session.ts',
      'src/report/html/page.ts',
    ]) {
      checkout.write(file, `${checkout.read(file)}\nprocess.exit(9)`)
    }
    expect((await help()).stdout).toContain('Just saved')
  } finally {
    checkout.write('go', '')
  }
  const { exitCode, all } = await running
  expect(exitCode, all).toBe(0)
  expect(checkout.has('dist/src/left-over.js')).toBe(false)
  expect(fs.readdirSync(checkout.dir).filter((name) => name.startsWith('.dist-'))).toEqual([])

  const [{ files }] = JSON.parse(
    (await execa('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { cwd: checkout.dir })).stdout,
  )
  expect(files.filter(({ path }) => path.endsWith('/tap.js'))).toHaveLength(1)
})
