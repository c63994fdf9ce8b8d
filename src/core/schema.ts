import { z } from 'zod'
import type { JsonObject } from '../system/text/json.ts'
import { isObject } from '../system/text/json.ts'
import type { Agent, Scripting } from './agent.ts'
import { AGENT_NAMES, type AgentName, BUILT_INS, DIALECT_NAMES } from './agent.ts'
import { expectationsSchema } from './expectations-schema.ts'
import { expectedFields, rubricSchema, someText } from './expected-schema.ts'
import type { Arm, Experiment } from './experiment.ts'
import { defaultsShape, idSchema, modelSchema, objectOf, oneOf, secondsSchema, toolSearchSchema } from './fields.ts'
import type { Script, Scripts } from './script.ts'
import { SCRIPTED } from './script.ts'
import type { HttpServer, Server } from './server.ts'
import type { SandboxKind, Service } from './service.ts'
import type { TapHooks } from './tap-hooks.ts'
import type { Task } from './task.ts'

const callback = <T>(): z.ZodType<T> => z.custom<T>((value) => typeof value === 'function', 'Expected a function')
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

const MADE_BY = 'Expected a server made by stdio() or http()'

const server = objectOf<Omit<HttpServer, 'transport'> & Pick<Server, 'transport' | 'fingerprint'>>(
  {
    transport: z.enum(['stdio', 'http'], MADE_BY),
    configure: callback(),
    fingerprint: z.string().optional(),
    lifetime: oneOf(['run', 'trial']).optional(),
    delayMs: z.number().min(0).max(10_000).optional(),
  },
  MADE_BY,
) as z.ZodType<Server>

const scripting = objectOf<Scripting>({
  api: oneOf(DIALECT_NAMES),
  builtIn: optionalCallback(),
  openToolbox: optionalCallback(),
  defers: optionalCallback(),
  write: optionalCallback(),
  search: objectOf<NonNullable<Scripting['search']>>({
    tool: z.string(),
    byKeyword: callback(),
    byName: callback(),
    announcedIn: callback(),
  }).optional(),
  unwrap: optionalCallback(),
  masks: z.array(z.tuple([z.instanceof(RegExp), z.string()])).optional(),
  isBookkeeping: optionalCallback(),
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

/** A union would say only that neither side fits. */
const agent = z.custom<AgentName | Agent>().superRefine((value, context) => {
  const { error } = (typeof value === 'string' ? oneOf(AGENT_NAMES) : ownAgent).safeParse(value)
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message })
})

const version = z.union([z.string(), z.number()], 'Expected a string or a number').optional()

const arm = objectOf<Arm>({
  server: server.optional(),
  servers: z.record(serverName, server).optional(),
  agent: agent.optional(),
  systemPrompt: z.string().regex(/\S/, 'Expected some text').optional(),
  tap: objectOf<TapHooks>({
    request: optionalCallback(),
    response: optionalCallback(),
    catalog: optionalCallback(),
  }).optional(),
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

const task = objectOf<Task>({
  id: idSchema,
  tier: z.int().min(0),
  version,
  applicableArms: z.array(z.string()).min(1).optional(),
  applicableChoices: z.record(z.string(), z.array(z.string()).min(1)).optional(),
  setup: callback(),
  prompt: z.custom<Task['prompt']>((value) => typeof value === 'function', 'Expected text, or a function'),
  ...expectedFields,
  rubric: z
    .union(
      [someText, rubricSchema, synchronous<() => string>('')],
      'Expected text, { text, good?, bad? } or a function',
    )
    .optional(),
  playsCalls: flag,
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

export const experimentSchema = objectOf<Experiment>({
  name: serverName,
  arms: z.record(idSchema, arm).refine((arms) => Object.keys(arms).length > 0, 'Expected at least one arm'),
  tasks: z.array(task).min(1, 'Expected at least one task'),
  tools: oneOf(['shared', 'own']).optional(),
  secrets: z.array(variableName).optional(),
  controllerSecrets: z.array(variableName).optional(),
  authCheck: objectOf<NonNullable<Experiment['authCheck']>>({
    tool: z.string(),
    input: z.record(z.string(), z.json()).optional(),
  }).optional(),
  services: z.array(objectOf<Service>({ name: z.string(), start: callback() })).optional(),
  sandboxes: z.array(objectOf<SandboxKind>({ kind: idSchema, list: callback(), delete: callback() })).optional(),
  choices: z.record(variableName, z.array(z.string()).min(1)).optional(),
  masks: z.array(z.instanceof(RegExp)).optional(),
  margin: z.number().gt(1, 'Expected a ratio above 1, such as 1.05').optional(),
  phaseTimeoutS: secondsSchema.optional(),
  judge: objectOf<NonNullable<Experiment['judge']>>({
    agent: agent.optional(),
    model: modelSchema.optional(),
  }).optional(),
  expect: expectationsSchema.optional(),
  defaults: z.strictObject(defaultsShape).partial().optional(),
})
