import fs from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { createProject, REPO } from './support/project.ts'

const PARTS = /^(bin|src|experiments|fixtures|scripts|package\.json|tsconfig.*|vitest\..*)$/

test('a checkout builds itself, runs what was just saved, and gets over a build that failed', async () => {
  const checkout = createProject()
  for (const name of fs.readdirSync(REPO).filter((name) => PARTS.test(name))) {
    fs.cpSync(join(REPO, name), checkout.path(name), { recursive: true, filter: (path) => !path.endsWith('/runs') })
  }
  const options = { cwd: checkout.dir, reject: false, all: true, extendEnv: false, env: { PATH: process.env.PATH } }
  const help = () => execa(process.execPath, ['bin/vitest-trials.js', '--help'], options)

  const listed = await checkout.vitest(['list', '--project', 'github'], { TRIALS_N: '1' })
  expect(listed.stdout, listed.all).toContain('tier1_repo_inventory on local-stdio #1')

  const built = checkout.list('dist')
  const source = checkout.read('src/commands/main.ts')
  checkout.write('src/commands/main.ts', `${source}\nconst = `)
  expect(await help()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('src/commands/main.ts') })
  expect(checkout.list('dist')).toEqual(built)

  checkout.write('dist/src/chunks/left-over.js', '')
  checkout.write('src/commands/main.ts', source.replace('Exit codes', 'Just saved'))
  expect((await help()).stdout).toContain('Just saved')
  expect(checkout.has('dist/src/chunks/left-over.js')).toBe(false)
  expect(fs.readdirSync(checkout.dir).filter((name) => name.startsWith('.dist-'))).toEqual([])
})
