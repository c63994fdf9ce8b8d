import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { SETTING_NAMES } from '../src/load/request.ts'
import { createProject, REPO } from './e2e/support/project.ts'

const PAGES = ['README.md', ...fs.readdirSync('docs').map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
)

const tool = (name, args, cwd = REPO) =>
  execa(`${REPO}/node_modules/.bin/${name}`, args, { cwd, reject: false, all: true })

async function brokenRules(folders, cwd) {
  const { stdout } = await tool('depcruise', [...folders, '-c', `${REPO}/.dependency-cruiser.js`, '-T', 'json'], cwd)
  const { violations, totalCruised } = JSON.parse(stdout).summary
  expect(totalCruised).toBeGreaterThan(0)
  return violations.map(({ rule, from }) => `${rule.name}: ${from}`).sort()
}

test("imports point one way, no file is in a cycle, and no file outside an agent's folder imports its internals", async () => {
  expect(await brokenRules(['src', 'experiments', 'fixtures', 'bench', 'scripts'])).toEqual([])
})

test('each rule on imports catches what it is for, in types and late imports too', async () => {
  const project = createProject({
    'src/agents/one/agent.ts': "import './inner.ts'",
    'src/agents/one/inner.ts': 'export type Inner = 1',
    'src/agents/two/agent.ts': "import '../one/inner.ts'",
    'src/agents/registry.ts': "import './one/agent.ts'\nimport './one/inner.ts'",
    'src/report/page.ts': "import type { Inner } from '../agents/one/inner.ts'",
    'src/engine/late.ts': "export const load = () => import('../agents/one/agent.ts')",
    'src/store/up.ts': "import '../report/page.ts'",
    'src/engine/test.ts': "import 'vitest'",
    'src/engine/special.ts': "import '../../experiments/mine.ts'",
    'src/core/task.ts': "import type { Arm } from './arm.ts'",
    'src/core/arm.ts': "import type { Task } from './task.ts'",
    'src/core/plan.ts': "import type { Page } from '../report/page.ts'\nimport '../misc/bits.ts'",
    'src/misc/bits.ts': '',
    'experiments/mine.ts': "import '../src/store/up.ts'",
  })
  expect(await brokenRules(['src', 'experiments'], project.dir)).toEqual([
    'agent-internals: src/agents/registry.ts',
    'agent-internals: src/agents/two/agent.ts',
    'agent-internals: src/engine/late.ts',
    'agent-internals: src/report/page.ts',
    'cycle: src/core/arm.ts',
    'no-experiment: src/engine/special.ts',
    'no-layer: src/core/plan.ts',
    'one-way: src/core/plan.ts',
    'one-way: src/store/up.ts',
    'public-api: experiments/mine.ts',
    'vitest-alone: src/engine/test.ts',
  ])
})

test('the docs name all of the public API, its types too, and every setting', async () => {
  const docs = PAGES.map((page) => fs.readFileSync(page, 'utf8')).join()
  const settings = SETTING_NAMES
  const types = fs.readFileSync('src/index.ts', 'utf8').match(/\b[A-Z]\w+(?=,| })/g)
  const functions = Object.keys(await import('../src/index.ts'))
  expect(types).toContain('SetupContext')
  expect([...functions, ...settings].filter((name) => !docs.includes(name))).toEqual([])
  expect(types.filter((name) => !docs.includes(`\`${name}\``))).toEqual([])
})

test('every link in the docs leads to a file, and to a heading that it has', () => {
  const prose = (page) => fs.readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '')
  const toAnchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const anchorsOf = (page) => [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => toAnchor(heading))
  const links = [...PAGES, 'CHANGELOG.md', 'artifacts/README.md'].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      file: path ? join(dirname(page), path) : page,
      anchor,
    })),
  )
  const leadsNowhere = ({ file, anchor }) => !fs.existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))
  expect(links.filter(leadsNowhere)).toEqual([])
  const listed = links.filter(({ page }) => page === 'README.md').map(({ file }) => file)
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([])
})

test('no file or export of the source is unused', async () => {
  const { exitCode, all } = await tool('knip', [])
  expect(exitCode, all).toBe(0)
})
