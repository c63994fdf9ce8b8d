// The rules on imports. tests/architecture.test.ts runs them.

/** From the top. A folder may import from itself and from later ones. */
const LAYERS = [
  'cli',
  'improve',
  'profile',
  'vitest',
  'report',
  'analysis',
  'engine',
  'load',
  'grading',
  'store',
  'agents',
  'tools',
  'core',
  'system',
]

/** The folders in agents/ that are no agent. */
const SHARED = '^src/agents/(dialects|scripted)/'

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    {
      name: 'agent-internals',
      comment: "Nothing outside an agent's folder imports from it, but for the registry, which takes its agent.ts.",
      severity: 'error',
      from: { pathNot: '^src/agents/([^/]+/|registry\\.ts$)' },
      to: { path: '^src/agents/[^/]+/', pathNot: SHARED },
    },
    {
      name: 'agent-internals',
      severity: 'error',
      from: { path: '^src/agents/registry\\.ts$' },
      to: { path: '^src/agents/[^/]+/', pathNot: ['/agent\\.ts$', SHARED] },
    },
    {
      name: 'agent-internals',
      severity: 'error',
      from: { path: '^src/agents/([^/]+)/' },
      to: { path: '^src/agents/[^/]+/', pathNot: ['^src/agents/$1/', SHARED] },
    },
    ...LAYERS.slice(1).map((layer, index) => ({
      name: 'one-way',
      severity: /** @type {const} */ ('error'),
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(index\\.ts|(${LAYERS.slice(0, index + 1).join('|')})/)` },
    })),
    {
      name: 'no-layer',
      comment: 'A new folder needs a place in LAYERS.',
      severity: 'error',
      from: { path: '^src/' },
      to: { path: '^src/', pathNot: `^src/(${LAYERS.join('|')})/` },
    },
    { name: 'cycle', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'vitest-alone',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/vitest/' },
      to: { path: '(^|/)vitest/(dist|node|config)|^vitest$' },
    },
    { name: 'no-experiment', severity: 'error', from: { path: '^src/' }, to: { path: '^(experiments|fixtures)/' } },
    {
      name: 'public-api',
      severity: 'error',
      from: { path: '^(experiments|fixtures)/' },
      to: { path: '^src/', pathNot: '^src/index\\.ts$' },
    },
  ],
  options: { parser: 'swc', doNotFollow: { path: 'node_modules|^dist/' }, exclude: { path: '/runs/' } },
}
