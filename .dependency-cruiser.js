// The rules on imports. tests/architecture.test.ts runs them.

/** From the top. A subject may import from its own row and from later ones, as data flows from the last to the first. */
const ROWS = [
  ['commands'],
  ['vitest'],
  ['run', 'report'],
  ['gates', 'analysis'],
  ['trial', 'judge', 'replay'],
  ['grading', 'scripted', 'loader', 'tasks'],
  ['store'],
  ['agents', 'dialects', 'mcp', 'definition', 'config', 'secrets', 'attacks'],
  ['process', 'stats', 'errors', 'text'],
]

/** The value for a run and what it is made of, which gates and trials are handed. */
const PLAN = '^src/run/(run|plan|matrix|lost)\\.ts$'

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    {
      name: 'agent-internals',
      comment: "Nothing outside an agent's folder imports from it, but for the registry, which takes its agent.ts.",
      severity: 'error',
      from: { pathNot: '^src/agents/([^/]+/|registry\\.ts$)' },
      to: { path: '^src/agents/[^/]+/' },
    },
    {
      name: 'agent-internals',
      severity: 'error',
      from: { path: '^src/agents/registry\\.ts$' },
      to: { path: '^src/agents/[^/]+/', pathNot: '/agent\\.ts$' },
    },
    {
      name: 'agent-internals',
      severity: 'error',
      from: { path: '^src/agents/([^/]+)/' },
      to: { path: '^src/agents/[^/]+/', pathNot: '^src/agents/$1/' },
    },
    ...ROWS.slice(1).map((row, index) => ({
      name: 'one-way',
      severity: /** @type {const} */ ('error'),
      from: { path: `^src/(${row.join('|')})/` },
      to: {
        path: `^src/(${ROWS.slice(0, index + 1)
          .flat()
          .join('|')})/`,
        pathNot: PLAN,
      },
    })),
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
