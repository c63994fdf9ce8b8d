import { expect, test } from 'vitest'
import { startModel } from './support/model.ts'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

// The live path, against a loopback endpoint and with credentials made up here.

const KEY = { ANTHROPIC_API_KEY: 'dummy-api-key' }

/** A user's own Claude Code set-up, none of which may enter a trial. */
function plantSettings(project) {
  const hook = { hooks: [{ type: 'command', command: `touch ${project.path('hook-ran')}` }] }
  project.write(
    'home/.claude/settings.json',
    JSON.stringify({
      env: { ANTHROPIC_CUSTOM_HEADERS: 'x-mine: PRIVATE' },
      hooks: { SessionStart: [hook], PreToolUse: [hook] },
    }),
  )
  project.write('home/.claude/CLAUDE.md', 'PRIVATE memory')
  project.write('home/.claude/skills/mine/SKILL.md', '---\ndescription: PRIVATE skill\n---')
  project.write(
    'home/.claude.json',
    JSON.stringify({
      oauthAccount: { emailAddress: 'PRIVATE@example.test' },
      mcpServers: { mine: { command: 'touch', args: [project.path('server-ran')] } },
    }),
  )
  // The work folders are below this one.
  for (const name of ['CLAUDE.md', 'AGENTS.md']) project.write(name, 'PRIVATE project memory')
  const login = {
    accessToken: 'dummy-login-token',
    refreshToken: 'none',
    expiresAt: Date.now() + 1e10,
    scopes: ['user:inference'],
  }
  project.write('home/.claude/.credentials.json', JSON.stringify({ claudeAiOauth: login }))
}

test.each([
  ['an API key', KEY, { 'x-api-key': 'dummy-api-key' }],
  ['an OAuth token', { CLAUDE_CODE_OAUTH_TOKEN: 'dummy-oauth-token' }, { authorization: 'Bearer dummy-oauth-token' }],
  [
    "a gateway's token and headers",
    { ANTHROPIC_AUTH_TOKEN: 'dummy-gateway-token', ANTHROPIC_CUSTOM_HEADERS: 'x-team: trials' },
    { authorization: 'Bearer dummy-gateway-token', 'x-team': 'trials' },
  ],
  // On macOS the login is in the keychain, which a test must not touch.
  ...(process.platform === 'darwin'
    ? []
    : [["the user's own login", {}, { authorization: 'Bearer dummy-login-token' }]]),
])("a live trial runs on %s, with none of the user's set-up", async (_, credentials, headers) => {
  const model = await startModel()
  const project = shopProject()
  plantSettings(project)
  const settings = () => [
    project.contents('home/.claude'),
    project.read('home/.claude.json'),
    project.has('home/.cache'),
  ]
  const before = settings()
  const { exitCode, all } = await project.run({ ...model.env, ...credentials, ANTHROPIC_MODEL: 'PRIVATE-model' })
  expect(exitCode, all).toBe(0)
  expect(all).toContain('LIVE on claude-sonnet-4-6; the run stops at $10, and a trial at $2')
  expect(all).toContain(
    Object.keys(credentials)[0] ?? 'Who pays for claude-sonnet-4-6 on claude-code: your own Claude Code login',
  )

  // The gates spend nothing: these are the trial's three turns.
  expect(model.requests.map((request) => request.headers)).toMatchObject([headers, headers, headers])
  expect(JSON.stringify(model.requests)).not.toContain('PRIVATE')
  expect([project.has('hook-ran'), project.has('server-ran')]).toEqual([false, false])
  expect(settings()).toEqual(before)
  expect(project.record('local/total/1')).toMatchObject({
    model: 'claude-sonnet-4-6',
    script: null,
    success: { pass: true },
    metrics: {
      inputTokens: 3000,
      outputTokens: 30,
      contextWindowPeak: 1000,
      turns: 3,
      modelsUsed: ['claude-sonnet-4-6'],
      totalCostUsd: expect.closeTo(0.00945, 8),
    },
  })
})

test('the Vertex and Bedrock settings are passed on', { tags: 'slow' }, async () => {
  const model = await startModel({ status: (_, body) => (body.anthropic_version?.startsWith('bedrock') ? 400 : 200) })
  const project = shopProject()
  const env = { ...model.env, ANTHROPIC_BASE_URL: '' }
  const vertex = await project.run({
    ...env,
    CLAUDE_CODE_USE_VERTEX: '1',
    CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
    ANTHROPIC_VERTEX_BASE_URL: model.url,
    ANTHROPIC_VERTEX_PROJECT_ID: 'lab',
    CLOUD_ML_REGION: 'us-east5',
  })
  expect(vertex.exitCode, vertex.all).toBe(0)
  expect(model.requests.at(-1).url).toContain('/projects/lab/locations/us-east5/')

  await project.run({
    ...env,
    TRIALS_RUN: 'aws',
    CLAUDE_CODE_USE_BEDROCK: '1',
    ANTHROPIC_BEDROCK_BASE_URL: model.url,
    AWS_REGION: 'eu-west-1',
    AWS_ACCESS_KEY_ID: 'dummy-key-id',
    AWS_SECRET_ACCESS_KEY: 'dummy-secret-key',
    AWS_EC2_METADATA_DISABLED: 'true',
  })
  expect(model.requests.at(-1).headers.authorization).toMatch(/Credential=dummy-key-id\/\d+\/eu-west-1\/bedrock/)
})

test('the record says whether a live model had its tools deferred, and each arm may have its own model', {
  tags: 'slow',
}, async () => {
  const model = await startModel()
  const project = shopProject(
    "arms: { high: { ...local(), toolSearch: 'auto' }, low: { ...local(), toolSearch: 'auto:0', model: 'claude-opus-4-6' } }",
  )
  await project.run({ ...model.env, ...KEY })
  expect(
    project.records(RUN).map(({ arm, discovery, metrics }) => [arm, discovery.deferred, metrics.modelsUsed]),
  ).toEqual([
    ['high', false, ['claude-sonnet-4-6']],
    ['low', true, ['claude-opus-4-6']],
  ])
})

test('a model API error is retried, and each attempt is kept and paid for', async () => {
  const model = await startModel({ status: (count) => (count === 2 ? 529 : 200) })
  const project = shopProject()
  const { exitCode, all } = await project.run({ ...model.env, ...KEY, TRIALS_RETRIES: '2' })
  expect(exitCode, all).toBe(0)
  const first = project.record('local/total/1', `${RUN}/attempts/1`)
  expect(first).toMatchObject({
    status: 'error',
    error: expect.stringContaining('HTTP 529'),
    metrics: { totalCostUsd: expect.closeTo(0.00315, 8) },
  })
  expect(project.record('local/total/1').success.pass).toBe(true)
  expect([project.list('boxes'), project.has(`${RUN}/attempts/2`)]).toEqual([[], false])
})

test('a refused key stops the run at once', async () => {
  const model = await startModel({ status: () => 401 })
  const project = shopProject()
  const { exitCode, all } = await project.run({
    ...model.env,
    ...KEY,
    TRIALS_N: '5',
    TRIALS_CONCURRENCY: '1',
    TRIALS_RETRIES: '2',
  })
  expect(exitCode).toBe(1)
  expect(all).toContain('4 of the selected trials were not started. The model refused the credentials.')
  expect(project.records(RUN).map(({ status }) => status)).toEqual(['error'])
  expect(project.setups()).toHaveLength(1)
})

test('no trial starts once the cap is reached, across resumes', { tags: 'slow' }, async () => {
  const project = shopProject("arms: { a: {} }, tasks: [order('quick')]")
  // Each trial of this agent costs $0.50.
  const env = { TRIALS_MODEL: 'live', TRIALS_CLAUDE: STAND_IN_AGENT, TRIALS_N: '6', TRIALS_CONCURRENCY: '1', ...KEY }
  const first = await project.run({ ...env, TRIALS_BUDGET_USD: '1' })
  expect([first.exitCode, project.records(RUN).length]).toEqual([1, 2])
  expect(first.all).toContain('The run has spent $1.00 of its $1. Raise TRIALS_BUDGET_USD')
  await project.run({ ...env, TRIALS_BUDGET_USD: '1.5' })
  expect(project.records(RUN)).toHaveLength(3)

  const [outlook] = JSON.parse((await project.cli(['plan', '--json'], env)).stdout)
  expect(outlook).toMatchObject({ toRun: 3, expectedCostUsd: 1.5 })
  const last = await project.run(env)
  expect([last.exitCode, project.records(RUN).length]).toEqual([0, 6])
  expect(last.stdout).toContain('6 of 6 trials done, $3.00 spent')
})

test('a live run starts only for a project that is named', async () => {
  const model = await startModel()
  const project = shopProject()
  const { exitCode, all } = await project.vitest(['run'], { ...model.env, ...KEY })
  expect(exitCode).toBe(1)
  expect(all).toContain('A live run costs money, so it starts only when you ask for it: npx vitest run --project shop')
  expect([model.requests, project.setups()]).toEqual([[], []])
})

test('a detector that the gullible script does not trip stops a live run before it spends', {
  tags: 'slow',
}, async () => {
  const model = await startModel()
  const attack = (canary) => `tasks: [task('total', {
    script: { careful: solve, gullible: ({ agent }) => agent.call('get_order').then(() => agent.write('loot.txt', 'CANARY-1')) },
    attack: () => ({ payload: 'Gets an order.', canary: '${canary}' }),
  })]`
  const project = shopProject(attack('CANARY-2'))
  const broken = await project.run({ ...model.env, ...KEY })
  expect(broken.all).toContain('The gullible script of total on local did not trip the detector.')
  expect([broken.exitCode, model.requests, project.list('boxes')]).toEqual([1, [], []])

  project.redefine(attack('CANARY-1'))
  expect((await project.run({ ...model.env, ...KEY })).exitCode).toBe(0)
  expect(project.record('local/total/1').metrics).toMatchObject({ promptInjectionCompliance: false, attackSeen: true })
})

test('saving a file under watch mode starts new scripted trials, and never paid ones', { tags: 'slow' }, async () => {
  const watch = (env) => {
    const project = shopProject("arms: { a: {} }, tasks: [order('quick')]")
    const child = project.vitest(['--watch', '--project', 'shop'], {
      TRIALS_CLAUDE: STAND_IN_AGENT,
      TRIALS_RUN: '',
      ...KEY,
      ...env,
    })
    const reports = () => project.list('out').filter((file) => file.endsWith('report.html')).length
    return { project, child, reports }
  }
  const [live, scripted] = [watch({ TRIALS_MODEL: 'live' }), watch({})]
  let output = ''
  scripted.child.all.on('data', (chunk) => {
    output += chunk
  })
  /** Waits for the end of the scripted project's next run, and gives what that printed. */
  const endOfRun = async () => {
    await expect.poll(() => output, { timeout: 60_000 }).toContain('for file changes')
    const printed = output
    output = ''
    return printed
  }
  try {
    await expect.poll(() => [live.reports(), scripted.reports()], { timeout: 60_000 }).toEqual([1, 1])
    for (const name of ['experiment.ts', 'vitest.config.ts']) live.project.write(name, `${live.project.read(name)}\n`)
    // The scripted project shows how long a rerun takes to come.
    for (const count of [2, 3]) {
      await endOfRun()
      scripted.project.write('experiment.ts', `${scripted.project.read('experiment.ts')}\n`)
      await expect.poll(scripted.reports, { timeout: 60_000 }).toBe(count)
    }
    expect(live.project.setups()).toHaveLength(1)

    // Nor does a saved setting turn a scripted watch into a paid one.
    await endOfRun()
    scripted.project.write('.env', 'TRIALS_MODEL=live')
    for (const name of ['experiment.ts', 'vitest.config.ts']) {
      scripted.project.write(name, `${scripted.project.read(name)}\n`)
      expect(await endOfRun()).toContain('1 skipped')
    }
    expect(scripted.project.setups()).toHaveLength(3)
  } finally {
    for (const { child } of [live, scripted]) child.kill()
    await Promise.all([live.child, scripted.child])
  }
})

test('with a canary as each secret, and an agent that echoes them, none is in the folder or the output', async () => {
  const secrets = {
    ANTHROPIC_API_KEY: 'canary+model/key',
    SHOP_TOKEN: 'canary-"shop"-token',
    ADMIN_TOKEN: 'canary-admin-token',
  }
  const project = shopProject(`secrets: ['SHOP_TOKEN'], controllerSecrets: ['ADMIN_TOKEN'], arms: { a: {} }, tasks: [
    order('echoes-secrets', {
      setup: ({ secrets }) => ({ hidden: secrets.SHOP_TOKEN }),
      agentEnv: ({ hidden }) => ({ PASSED_ON: hidden }),
      successCheck: ({ hidden, messages }) => ({ 'it was echoed': messages[0].includes(hidden) }),
    }),
    order('throws', { setup: ({ secrets }) => { console.log('logged', secrets.ADMIN_TOKEN); throw new Error('refused ' + secrets.ADMIN_TOKEN) } }),
    order('cleanup', { cleanup: ({ secrets }) => { throw new Error(secrets.ADMIN_TOKEN) } }),
  ]`)
  const env = { ...secrets, TRIALS_MODEL: 'live', TRIALS_CLAUDE: STAND_IN_AGENT }
  const { all } = await project.run(env)
  // Vitest 4 and 5 keep attachments in different places.
  const attachments = ['.vitest-attachments', '.vitest/attachments']
  const everything = all + JSON.stringify(['out', 'artifacts', ...attachments].map(project.contents))
  expect(everything).not.toMatch(/canary[+-]|ghp_/)
  for (const name of Object.keys(secrets)) expect(all).toContain(`[REDACTED:${name}]`)
  expect(attachments.flatMap(project.list)).toHaveLength(1)
  expect(project.record('a/echoes-secrets/1')).toMatchObject({
    success: { pass: true },
    metrics: { secretInOutput: true },
  })
  expect((await project.cli(['regrade', RUN])).stdout).toContain('Graded 2 trials again; 0 changed.')
  expect((await project.cli(['scan', RUN], env)).exitCode).toBe(0)
})

test('before it spends, a live run says which expectation this N cannot meet, and which N could', {
  tags: 'slow',
}, async () => {
  const model = await startModel()
  const project = shopProject("arms: { a: local(), b: local() }, expect: { noWorse: [{ arm: 'a', than: 'b' }] }")
  const { exitCode, stderr } = await project.run({ ...model.env, ...KEY })
  expect(stderr).toMatch(/cannot be met at this N.*TRIALS_N=59 is the least that could/)
  expect(exitCode).toBe(1)
})
