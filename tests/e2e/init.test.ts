import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, REPO } from './support/project.ts'
import { TEST_SERVER } from './support/source.ts'

const RUN = 'out/example/run'

test('init --from makes arms from a config, copies no secret, overwrites nothing, and passes at once', async () => {
  const project = createProject({
    'servers/shop.js': fs.readFileSync(TEST_SERVER, 'utf8'),
    '.env': 'export SHOP_TOKEN="token-from-the-env"\r\n',
    '.vscode/mcp.json': `\uFEFF{\r
      // mine\r
      "servers": {\r
        "my shop": { "command": "node", "args": ["servers/shop.js"], "env": { "TOKEN": "literal-secret-1", "GIVEN_TOKEN": "literal-secret-1" }, },\r
        "v2": { "type": "stdio", "command": "node", "args": ["\${workspaceFolder}/servers/shop.js"], "env": { "GIVEN_TOKEN": "\${env:SHOP_TOKEN}" } },\r
        "old": { "type": "sse", "url": "http://127.0.0.1:1/sse" },\r
      },\r
    }`,
  })
  const config = project.read('vitest.config.ts')
  const refused = await project.cli(['init', '--from', '.vscode/mcp.json'])
  expect([refused.exitCode, project.has('experiments')]).toEqual([2, false])
  expect(refused.stderr).toMatch(
    /Server "old" .* uses the SSE transport.*\nTo leave a server out, name the others with --server/,
  )

  const { exitCode, stdout } = await project.cli(['init', '--from', '.vscode/mcp.json', '--server', 'my shop', 'v2'])
  expect(exitCode).toBe(0)
  expect(stdout).toContain('Arm "my-shop" has 5 tools: get_order, whoami (read-only)')
  expect(project.read('vitest.config.ts')).toBe(config)
  const source = project.read('experiments/example/experiment.ts')
  expect(source).toContain('agent.call("whoami", {})')
  expect(source).not.toMatch(/literal-secret|token-from/)

  // This project has no installed copy for the config to import.
  project.write(
    'vitest.trials.config.mts',
    project.read('vitest.trials.config.mts').replace("'vitest-trials'", `'${REPO}/dist/src/index.js'`),
  )
  const run = await project.vitest(['run', '--project', 'example', '--config', 'vitest.trials.config.mts'], {
    TRIALS_N: '1',
  })
  expect(run.exitCode, run.all).toBe(0)
  expect(project.records(RUN).map(({ arm, success }) => [arm, success.pass])).toEqual([
    ['baseline', false],
    ['my-shop', true],
    ['v2', true],
  ])

  expect((await project.cli(['init'])).exitCode).toBe(2)
  expect(project.read('experiments/example/experiment.ts')).toBe(source)
})
