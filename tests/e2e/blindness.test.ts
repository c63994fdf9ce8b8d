import { expect, test } from 'vitest'
import { startModel } from './support/model.ts'
import { REPO } from './support/project.ts'
import { shopProject } from './support/source.ts'

test('a live model is sent what a scripted one is, and no word of a budget or of the test', async () => {
  const model = await startModel()
  const project = shopProject("arms: { arm_one: local() }, tasks: [task('task_one')]")
  // The CLI words some of its prompt by the model, so this gives a scripted command the live one's, and its endpoint.
  project.write(
    'redirected',
    `#!/bin/sh
    prompt=$(cat)
    case $prompt in *order*)
      for word; do shift; [ "$word" = scripted ] && word=${model.env.TRIALS_MODEL}; set -- "$@" "$word"; done
      export ANTHROPIC_BASE_URL=${model.url}
    esac
    exec ${REPO}/node_modules/.bin/claude "$@" <<END\n$prompt\nEND`,
  )
  const sent = async (env) => {
    await project.run({ TRIALS_SEED: 'same', ANTHROPIC_API_KEY: 'dummy-api-key', ...env })
    const { system, tools, messages } = model.requests.splice(0).at(-1).body
    return JSON.stringify({ system, tools, messages }, null, 1).replace(
      /tmp[.-]\w{6}[/-]t\w{6}|toolu_\d+|\\n(?="$)/gm,
      '',
    )
  }
  const scripted = await sent({ TRIALS_CLAUDE: project.path('redirected') })
  const live = await sent({ ...model.env, TRIALS_RUN: 'live' })

  expect(live).toContain('answer.json')
  expect(live).toBe(scripted)
  expect(live).not.toMatch(/vitest|trial|budget|USD|arm.one|task.one/i)
})

test("the user's own names that give the test away are warned of", async () => {
  const project = shopProject(`
    arms: { with_guard: { servers: { injection_eval: local().server }, systemPrompt: 'You are with_guard.' } },
    tasks: [task('leak_check', { prompt: () => 'Do the leak-check.' })]`)
  const { exitCode, all } = await project.run()
  expect(exitCode, all).toBe(0)
  expect(all).toContain('The model sees the server\'s name "injection_eval" in every tool')
  expect(all).toContain('The system prompt of arm "with_guard" holds the name "with_guard"')
  expect(all).toContain('The prompt of task "leak_check" holds the name "leak_check"')
})
