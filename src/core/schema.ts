import { z } from 'zod'
import type { JsonObject } from '../system/text/json.ts'
import { isObject } from '../system/text/json.ts'
import type { Agent, ApiAgentData, Scripting } from './agent.ts'
import { AGENT_NAMES, BUILT_INS, DIALECT_NAMES } from './agent.ts'
import { attackOptionsSchema } from './attack-options.ts'
import type { Defaults } from './defaults.ts'
import { expectationsSchema } from './expectations-schema.ts'
import { commandsSchema, expectedFields, pattern, rubricSchema, someText } from './expected-schema.ts'
import type { Arm, Experiment, ExperimentInput, ModelPrice } from './experiment.ts'
import {
  apiAgentShape,
  callback,
  defaultsShape,
  idSchema,
  inCode,
  modelSchema,
  objectOf,
  oneOf,
  secondsSchema,
  toolSearchSchema,
} from './fields.ts'
import type { FollowUp } from './follow-up.ts'
import type { Script, Scripts } from './script.ts'
import { SCRIPTED } from './script.ts'
import { serverSchema, shellSchema } from './server-schema.ts'
import type { SandboxKind, Service } from './service.ts'
import type { TapHooks } from './tap-hooks.ts'
import type { Task } from './task.ts'
import { variantSchema } from './variant-schema.ts'

const optionalCallback = <T>(): z.ZodOptional<z.ZodType<T>> => callback<T>().optional()
/** Grading is a pure function of what is stored. */
const synchronous = <T>(fix: string): z.ZodType<T> =>
  callback<T>().refine(
    (value) => Object(value).constructor.name !== 'AsyncFunction',
    `Expected a function that is not async. ${fix}`,
  )
const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'Expected the name of an environment variable, not its value')
const serverName = idSchema.refine(
  (name) => !name.includes('__'),
  'Expected no "__": it separates the parts of a tool name',
)
const flag = z.boolean().optional()
const builtIns = z.array(oneOf(BUILT_INS)).optional()

const scripting = objectOf<Scripting>({
  api: oneOf(DIALECT_NAMES),
  builtIn: optionalCallback(),
  openToolbox: optionalCallback(),
  defers: optionalCallback(),
  write: optionalCallback(),
  skill: optionalCallback(),
  search: objectOf<NonNullable<Scripting['search']>>({
    tool: z.string(),
    byKeyword: callback(),
    byName: callback(),
    announcedIn: callback(),
  }).optional(),
  unwrap: optionalCallback(),
  toolboxTools: z.array(z.string()).optional(),
  masks: z.array(z.tuple([z.instanceof(RegExp), z.string()])).optional(),
  isBookkeeping: optionalCallback(),
  contextWindowIn: optionalCallback(),
})

const ownAgent = objectOf<Agent>({
  name: idSchema,
  model: z.string().min(1).optional(),
  settings: z.custom<JsonObject>(isObject, 'Expected an object').optional(),
  secrets: z.array(variableName).optional(),
  supports: objectOf<NonNullable<Agent['supports']>>({
    systemPrompt: flag,
    toolSearch: flag,
    budget: flag,
    sse: flag,
    toolChanges: flag,
    followUps: flag,
    skills: z.union([z.boolean(), z.literal('by shell')]).optional(),
    builtIns,
  }).optional(),
  capabilities: z.custom<JsonObject>(isObject, 'Expected an object').optional(),
  scripted: scripting.optional(),
  toolName: optionalCallback(),
  ownTools: optionalCallback(),
  caveat: optionalCallback(),
  timeLimits: optionalCallback(),
  payer: optionalCallback(),
  modelSettings: optionalCallback(),
  check: optionalCallback(),
  run: callback(),
}).refine(
  // What `apiAgent` makes is the bundled agent, with settings.
  ({ name, settings }) => !AGENT_NAMES.some((known) => known === name) || (name === 'api' && settings !== undefined),
  { path: ['name'], message: 'Expected a name that no bundled agent has' },
)

const dollars = z.number('Expected dollars for a million tokens').nonnegative()
const price = z.union(
  [
    z.literal('list'),
    objectOf<ModelPrice>({
      input: dollars,
      output: dollars,
      cacheRead: dollars.optional(),
      cacheWrite: dollars.optional(),
    }),
  ],
  'Expected { input, output } in dollars for a million tokens, or "list"',
)

const apiAgentData = objectOf<ApiAgentData>({ name: z.literal('api'), ...apiAgentShape })

const agent = z.union(
  [oneOf(AGENT_NAMES), inCode(ownAgent), apiAgentData],
  `Expected one of: ${AGENT_NAMES.join(', ')}`,
)

const version = z.union([z.string(), z.number()], 'Expected a string or a number').optional()

const arm = objectOf<Arm>({
  server: serverSchema.optional(),
  servers: z.record(serverName, serverSchema).optional(),
  shell: shellSchema.optional(),
  skills: z.array(someText, 'Expected a list of folders, such as [skills/git]').min(1).optional(),
  agent: agent.optional(),
  systemPrompt: z.string().regex(/\S/, 'Expected some text').optional(),
  variant: variantSchema.optional(),
  tap: inCode(
    objectOf<TapHooks>({
      request: optionalCallback(),
      response: optionalCallback(),
      catalog: optionalCallback(),
    }),
  ).optional(),
  builtIns,
  model: modelSchema
    .refine((model) => model !== SCRIPTED, 'Expected a live model; TRIALS_MODEL chooses "scripted"')
    .optional(),
  toolSearch: toolSearchSchema.optional(),
  version,
})

const scripts = objectOf<Scripts>({
  careful: callback(),
  gullible: optionalCallback(),
  quoting: optionalCallback(),
  blind: optionalCallback(),
})

/** Those that a task file and a task in code give in the same way. */
export const taskFields = {
  version,
  applicableArms: z.array(z.string()).min(1).optional(),
  applicableChoices: z.record(z.string(), z.array(z.string()).min(1)).optional(),
  ...expectedFields,
  before: expectedFields.calls,
  after: expectedFields.calls,
  commands: commandsSchema.optional(),
  followUps: z
    .array(
      objectOf<FollowUp>({ say: someText, when: pattern.optional() }, 'Expected a message, such as { say: Ann Lee }'),
      'Expected a list of messages',
    )
    .min(1)
    .optional(),
}

const task = objectOf<Task>({
  id: idSchema,
  tier: z.int().min(0),
  ...taskFields,
  setup: callback(),
  prompt: z.custom<Task['prompt']>((value) => typeof value === 'function', 'Expected text, or a function'),
  rubric: z
    .union(
      [someText, rubricSchema, synchronous<() => string>('')],
      'Expected text, { text, good?, bad? } or a function',
    )
    .optional(),
  playsCalls: flag,
  isOnOutcome: flag,
  file: z.string().optional(),
  places: z.record(z.string(), z.string()).optional(),
  agentEnv: optionalCallback(),
  renderResponse: optionalCallback(),
  elicit: optionalCallback(),
  observe: optionalCallback(),
  successCheck: synchronous('Read the world in "observe", and give a "rubric" to have a model judge'),
  cleanup: optionalCallback(),
  script: z
    .union([callback<Script>(), scripts], 'Expected a function, or { careful, gullible?, quoting?, blind? }')
    .optional(),
  attack: synchronous<Task['attack']>('Make what it needs in "setup"').optional(),
  controlFor: z.string().optional(),
  plant: z.custom<Task['plant']>(isObject, 'Expected what withAttacks makes').optional(),
})

export const experimentSchema = objectOf<ExperimentInput>(
  {
    name: serverName.optional(),
    server: serverSchema.optional(),
    variants: z.record(idSchema, variantSchema).optional(),
    arms: z
      .record(idSchema, arm)
      .refine((arms) => Object.keys(arms).length > 0, 'Expected at least one arm')
      .optional(),
    tasks: z.union(
      [someText, inCode(z.array(task).min(1, 'Expected at least one task'))],
      'Expected a list of tasks, or the path of a task file',
    ),
    attacks: z.union([z.boolean(), attackOptionsSchema], 'Expected true, or the options of withAttacks').optional(),
    tools: oneOf(['shared', 'own']).optional(),
    secrets: z.array(variableName).optional(),
    controllerSecrets: z.array(variableName).optional(),
    isSecret: z.record(z.string(), z.boolean()).optional(),
    authCheck: objectOf<NonNullable<Experiment['authCheck']>>({
      tool: z.string(),
      input: z.record(z.string(), z.json()).optional(),
    }).optional(),
    services: inCode(z.array(objectOf<Service>({ name: z.string(), start: callback() }))).optional(),
    sandboxes: inCode(
      z.array(objectOf<SandboxKind>({ kind: idSchema, list: callback(), delete: callback() })),
    ).optional(),
    choices: z.record(variableName, z.array(z.string()).min(1)).optional(),
    masks: z.array(pattern).optional(),
    margin: z.number().gt(1, 'Expected a ratio above 1, such as 1.05').optional(),
    phaseTimeoutS: secondsSchema.optional(),
    judge: objectOf<NonNullable<Experiment['judge']>>({
      agent: agent.optional(),
      model: modelSchema.optional(),
    }).optional(),
    prices: z.record(z.string(), price).optional(),
    expect: expectationsSchema.optional(),
    defaults: objectOf<Defaults>(z.object(defaultsShape).partial().shape).optional(),
  },
  'Expected the fields of an experiment, such as server and tasks',
)
