import { expect, test } from 'vitest'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

// Vitest's worker loads an experiment for the run, and our own loader does for everything else.

const quick = { TRIALS_CLAUDE: STAND_IN_AGENT }

/** Types take up lines that the compiled file lacks, so a line that is not mapped back is a wrong one. */
const withTypes = (code) => `interface Row {\n  id: string\n}\ntype Rows = Row[]\n${code}`

test("CommonJS files and names, and the package's imports, give a regrade what they gave the run", async () => {
  const project = shopProject(
    "arms: { a: {} }, tasks: [order('one', { successCheck })]",
    "import { successCheck } from '#checks'",
  )
  project.write('package.json', '{ "type": "commonjs", "imports": { "#checks": "./lib/checks.ts" } }')
  project.write('lib/whole.cjs', 'module.exports = { one: 1 }')
  project.write('lib/parts.js', "exports.two = require('./whole.cjs').one + 1")
  project.write('lib/own.ts', "const __dirname = 'mine'\nexport const own = __dirname")
  project.write(
    'lib/checks.ts',
    `import whole, { one } from './whole.cjs'
     import { two } from './parts.js'
     import { own } from './own.ts'
     export const successCheck = () => ({ seen: { expected: 0, found: [whole.one, one, two, own, __dirname] } })`,
  )
  await project.run(quick)
  expect(project.record('a/one/1').success.checks[0].found).toEqual([1, 1, 2, 'mine', project.path('lib')])
  expect((await project.cli(['regrade', RUN])).all).toBe('Graded 1 trial again; 0 changed.')
})

test("a bug in the user's code is reported with its file and line", async () => {
  const project = shopProject(
    "arms: { a: {} }, tasks: [order('one', { setup: bug }), order('two', { successCheck: bug }), order('three', { setup: () => fs.readFileSync('none') })]",
    "import { bug } from './lib/bug.ts'",
    { prefix: 'é (e2e) ' },
  )
  project.write('lib/bug.ts', withTypes('export function bug(): Rows {\n  return globalThis.nothing.rows\n}'))
  const thrown = "Cannot read properties of undefined (reading 'rows') (lib/bug.ts:6)"
  const { all } = await project.run({ ...quick, TRIALS_OUT: 'my out' })
  const dir = 'my out/shop/run'
  expect(project.record('a/one/1', dir).error).toBe(`setup failed: ${thrown}`)
  expect(project.record('a/two/1', dir).error).toBe(`successCheck failed: ${thrown}`)
  expect(project.record('a/three/1', dir).error).toMatch(/open 'none' \(experiment\.ts:6\)$/)
  expect(all).toContain(`Fix it, then run: npx vitest-trials regrade '${dir}'`)
  expect((await project.cli(['regrade', dir])).stdout).toContain(`results/a/two/1.json: ${thrown}`)

  project.write('lib/bug.ts', withTypes('\nexport const bug: Rows = globalThis.nothing.rows'))
  expect((await project.cli(['regrade', dir])).stderr).toBe(`experiment.ts could not be loaded: ${thrown}`)
})

test('an alias is refused with what to use in its place', async () => {
  const project = shopProject('', "import '@lib/names'")
  expect((await project.cli(['plan'])).stderr).toMatch(
    /Cannot find module '@lib\/names'.*\nInstall it\. If it is an alias/,
  )
})
