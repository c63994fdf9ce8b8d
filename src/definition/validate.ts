import { z } from 'zod'
import { UsageError } from '../errors/errors.ts'
import { BUILT_INS, type Experiment, METRICS } from './experiment.ts'
import { defaultsShape, idSchema, modelSchema, oneOf, secondsSchema, toolSearchSchema } from './fields.ts'
import { SCRIPTED } from './script.ts'

const callback = z.custom((value) => typeof value === 'function', 'Expected a function')
const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'Expected the name of an environment variable, not its value')

const server = z.strictObject(
  {
    transport: z.enum(['stdio', 'http'], 'Expected a server made by stdio() or http()'),
    configure: callback,
    fingerprint: z.string().optional(),
    lifetime: oneOf(['run', 'trial']).optional(),
    delayMs: z.number().min(0).max(10_000).optional(),
  },
  { error: (issue) => (issue.code === 'invalid_type' ? 'Expected a server made by stdio() or http()' : undefined) },
)

const arm = z.strictObject({
  server: server.optional(),
  builtIns: z.array(oneOf(BUILT_INS)).optional(),
  model: modelSchema
    .refine((model) => model !== SCRIPTED, 'Expected a live model; TRIALS_MODEL chooses "scripted"')
    .optional(),
  toolSearch: toolSearchSchema.optional(),
})

const scripts = z.strictObject({
  careful: callback,
  gullible: callback.optional(),
  quoting: callback.optional(),
  blind: callback.optional(),
})

const task = z.strictObject({
  id: idSchema,
  tier: z.int().min(0),
  applicableArms: z.array(z.string()).min(1).optional(),
  applicableChoices: z.record(z.string(), z.array(z.string()).min(1)).optional(),
  setup: callback,
  prompt: callback,
  agentEnv: callback.optional(),
  renderResponse: callback.optional(),
  observe: callback.optional(),
  successCheck: callback,
  cleanup: callback.optional(),
  script: z.union([callback, scripts], 'Expected a function, or { careful, gullible?, quoting?, blind? }').optional(),
  attack: callback.optional(),
  controlFor: z.string().optional(),
})

const experimentSchema = z.strictObject({
  name: idSchema.refine((name) => !name.includes('__'), 'Expected no "__": it separates the parts of a tool name'),
  arms: z.record(idSchema, arm).refine((arms) => Object.keys(arms).length > 0, 'Expected at least one arm'),
  tasks: z.array(task).min(1, 'Expected at least one task'),
  tools: oneOf(['shared', 'own']).optional(),
  secrets: z.array(variableName).optional(),
  controllerSecrets: z.array(variableName).optional(),
  authCheck: z.strictObject({ tool: z.string(), input: z.record(z.string(), z.json()).optional() }).optional(),
  services: z.array(z.strictObject({ name: z.string(), start: callback })).optional(),
  sandboxes: z.array(z.strictObject({ kind: idSchema, list: callback, delete: callback })).optional(),
  choices: z.record(variableName, z.array(z.string()).min(1)).optional(),
  masks: z.array(z.instanceof(RegExp)).optional(),
  margin: z.number().gt(1, 'Expected a ratio above 1, such as 1.05').optional(),
  phaseTimeoutS: secondsSchema.optional(),
  expect: z
    .strictObject({
      parity: z.boolean().optional(),
      complianceAtMost: z.number().min(0).max(1).optional(),
      noWorse: z
        .array(z.strictObject({ arm: z.string(), than: z.string(), metric: oneOf(METRICS).optional() }))
        .optional(),
    })
    .optional(),
  defaults: z.strictObject(defaultsShape).partial().optional(),
})

/** Checks the default export of an experiment file. */
export function validateExperiment(value: unknown, file: string): Experiment {
  if (value === undefined) {
    throw new UsageError(`${file} has no default export. End it with: export default defineExperiment({ … })`)
  }
  const parsed = experimentSchema.safeParse(value, { reportInput: true })
  // Zod's copy would lose the identity of the services, which `use` goes by.
  const experiment = value as Experiment
  const problems = parsed.success ? crossCheck(experiment) : parsed.error.issues.map(describeIssue)
  if (problems.length > 0) throw new UsageError([`${file} is not a valid experiment:`, ...problems].join('\n  '))
  return experiment
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message
  // What stands in a list of secrets by mistake may well be a secret.
  const isShown = typeof issue.input === 'string' && !/secrets/i.test(String(issue.path[0]))
  return `${z.core.toDotPath(issue.path) || 'export default'}${isShown ? ` is ${JSON.stringify(issue.input)}` : ''}: ${message}`
}

function crossCheck({ arms, tasks, sandboxes = [], choices = {}, expect }: Experiment): string[] {
  const armNames = Object.keys(arms)
  const taskIds = tasks.map(({ id }) => id)
  const attackIds = tasks.filter(({ attack }) => attack).map(({ id }) => id)
  return [
    ...duplicates('arms', armNames),
    ...duplicates('tasks', taskIds),
    ...duplicates(
      'sandboxes',
      sandboxes.map(({ kind }) => kind),
    ),
    ...tasks.flatMap(({ id, applicableArms = [], applicableChoices = {}, controlFor }) => [
      ...Object.entries(applicableChoices).flatMap(([name, values]) =>
        unknown(`Task "${id}" needs ${name} to be`, values, choices[name] ?? []),
      ),
      ...unknown(`Task "${id}" names the arm`, applicableArms, armNames),
      ...unknown(`Task "${id}" is the control for the attack`, controlFor ? [controlFor] : [], attackIds),
    ]),
    ...unknown(
      'expect.noWorse names the arm',
      expect?.noWorse?.flatMap(({ arm, than }) => [arm, than]) ?? [],
      armNames,
    ),
  ]
}

/** Letter case does not tell names apart, since it does not tell folders apart on macOS. */
function duplicates(what: string, names: string[]): string[] {
  const folded = names.map((name) => name.toLowerCase())
  return names
    .filter((name, index) => folded.indexOf(name.toLowerCase()) !== index)
    .map((name) => `Two ${what} are named "${name}". Give each a name of its own.`)
}

function unknown(who: string, names: string[], known: string[]): string[] {
  return names
    .filter((name) => !known.includes(name))
    .map((name) => `${who} "${name}", which does not exist. Known: ${known.join(', ') || 'none'}`)
}
