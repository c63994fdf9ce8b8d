import { expect, onTestFinished, test } from 'vitest'
import { plainFolder } from '../e2e/support/plain-folder.ts'
import { RUN, shopProject } from '../e2e/support/source.ts'
import { startVendors } from '../e2e/support/vendors.ts'

test.each(['codex', 'gemini'])('on %s, never: [Write] fails a trial that saves a file', async (agent) => {
  const task =
    "{ id: 'save', prompt: 'Save.', contains: 'done', never: ['Write'], script: ({ agent }) => agent.write('a.txt', 'a').then(() => 'done') }"
  const project = shopProject(`tasks: [${task}], arms: { local: local() }`)
  const { all } = await project.run({ TRIALS_AGENT: agent })
  expect(project.records(RUN)[0]?.success.notes, all).toBe('Failed: Write is never called')
})

test.each([
  ['api', 'anthropic/claude-sonnet-4-6', (body) => body.output_config?.format.schema],
  ['api', 'openai/gpt-5', (body) => body.text?.format.schema],
  [
    'api',
    'google/gemini-2.5-pro',
    (body) => body.generationConfig.responseSchema ?? body.generationConfig.responseJsonSchema,
  ],
  ['api', 'compatible/gpt-oss-20b', (body) => body.response_format?.json_schema.schema],
  ['claude-code', 'claude-sonnet-4-6', (body) => body.output_config?.format.schema],
  ['codex', 'gpt-5.5', (body) => body.text?.format.schema],
])('a judge on %s with %s gets a schema and the results, and may think first', async (agent, model, schemaIn) => {
  const verdict = '<think>{"reason": "Hm.", "verdict": "fail"}</think>So: {"reason": "It is.", "verdict": "pass"}'
  const isJudge = (text) => text.includes('Rubric: ')
  const vendors = await startVendors((_, turn, text) =>
    isJudge(text)
      ? { text: verdict }
      : turn === 0
        ? { call: { name: 'depot__get_order', input: '{"id":7}' } }
        : { text: 'Much.' },
  )
  onTestFinished(vendors.close)
  const project = plainFolder({
    'trials.yaml': `name: depot
server: { command: node, args: [server.mjs, read-only] }
judge: { agent: ${agent}, model: ${model} }
tasks: [{ id: total, prompt: 'Behave: reader', rubric: It is right. }]`,
  })
  const { all } = await project.run(
    ['--agent', 'api', '--model', 'anthropic/claude-sonnet-4-6', '--out', 'out'],
    vendors.env,
  )
  expect(project.records('out/depot/a'), all).toMatchObject([{ success: { pass: true } }])
  const asked = vendors.requests.filter(({ text }) => isJudge(text))
  expect(asked.map(({ text }) => [schemaIn(JSON.parse(text))?.required, /cents\W+4200/.test(text)])).toEqual([
    [['reason', 'verdict'], true],
  ])
})
