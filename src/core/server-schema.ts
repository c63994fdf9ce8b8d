import { z } from 'zod'
import type { JsonObject } from '../system/text/json.ts'
import { isObject } from '../system/text/json.ts'
import { someText } from './expected-schema.ts'
import { callback, inCode, objectOf, oneOf, secondsSchema } from './fields.ts'
import type { ClientCredentials, HttpConfig, HttpServer, Server, ServerData, StdioConfig } from './server.ts'
import type { Shell } from './shell.ts'
import type { ServerAdditions } from './task.ts'

// `process.env` is no plain object, and Zod would refuse it in words that explain nothing.
const variables = z
  .preprocess(
    (value) => (isObject(value) && !Array.isArray(value) ? { ...value } : value),
    z.record(z.string(), z.string().optional()),
  )
  .optional()

const command = z.string().min(1)
const args = z.array(z.string()).optional()
export const safetyFields = {
  data: z.array(someText, 'Expected a list of paths, such as [shop.db]').optional(),
  writes: oneOf(['allow']).optional(),
}
const common = {
  args,
  env: variables,
  teardown: z.tuple([z.string()], z.string()).optional(),
  cwd: z.string().min(1).optional(),
  alwaysLoad: z.boolean().optional(),
  includeTools: z.array(z.string()).optional(),
  excludeTools: z.array(z.string()).optional(),
  startTimeoutS: secondsSchema.optional(),
  callTimeoutS: secondsSchema.optional(),
  notes: z.array(z.string()).optional(),
  ...safetyFields,
}

// A check, and not a type, so that the union below says which one is missing.
const required = z
  .string()
  .or(z.undefined())
  .refine(Boolean, 'It is empty or missing. If it comes from a variable, set that in the environment or in .env')

const clientCredentials: z.ZodType<ClientCredentials> = z.strictObject({
  clientId: required,
  clientSecret: required,
  issuer: z.url().optional(),
  scope: z.string().optional(),
})

export const stdioConfigSchema = objectOf<StdioConfig>({ command, ...common })

const httpFields = {
  command: command.optional(),
  ...common,
  url: z.url({ protocol: /^https?$/, error: 'Expected an http:// or https:// address' }).optional(),
  sse: z.boolean().optional(),
  bearer: z.string().optional(),
  oauth: z
    .union([z.boolean(), clientCredentials], 'Expected true, or { clientId, clientSecret, issuer?, scope? }')
    .optional(),
  headersHelper: z.string().min(1).optional(),
  headers: variables,
}

export const httpConfigSchema = objectOf<HttpConfig>(httpFields).refine(
  (config) => config.url ?? config.command,
  'Give a "url", or a "command" that listens on the given port',
)

export const shellSchema = objectOf<Shell>(
  {
    commands: z.array(someText, 'Expected a list of programs, such as [git]').min(1, 'Expected at least one program'),
    env: variables,
    hosts: z.array(someText, 'Expected a list of hosts, such as [api.example.com]').optional(),
    ...safetyFields,
  },
  'Expected a shell, such as { commands: [git] }',
)

export const serverAdditionsSchema = objectOf<ServerAdditions>({ args, env: variables, headers: variables })

const httpOptions = {
  lifetime: oneOf(['run', 'trial']).optional(),
  delayMs: z.number().min(0).max(10_000).optional(),
}

const serverDataSchema = objectOf<ServerData>({
  config: someText.optional(),
  name: z.string().optional(),
  startIn: oneOf(['client', 'work']).optional(),
  ...httpFields,
  ...httpOptions,
  url: z
    .string()
    .regex(/^(https?:\/\/|\$\{)/, 'Expected an http:// or https:// address')
    .optional(),
})

const madeSchema = objectOf<
  Omit<HttpServer, 'transport'> & Pick<Server, 'transport' | 'written' | 'isFromConfig' | 'shell'>
>({
  transport: z.enum(['stdio', 'http']),
  configure: callback(),
  written: z.custom<JsonObject>(isObject).optional(),
  isFromConfig: z.boolean().optional(),
  shell: callback<Server['shell']>().optional(),
  ...httpOptions,
}) as z.ZodType<Server>

export const serverSchema = z.union(
  [serverDataSchema, inCode(madeSchema)],
  'Expected a server, such as { command: node, args: [server.js] }, { url: … } or { config: .mcp.json, name: shop }',
)
