import { z } from 'zod'
import type { Environment } from '../system/process/environment.ts'
import { objectOf, secondsSchema } from './fields.ts'
import type { ClientCredentials, HttpConfig, StdioConfig } from './server.ts'
import type { ServerAdditions } from './task.ts'

// `process.env` is no plain object, and Zod would refuse it in words that explain nothing.
const variables = z
  .transform((value: Environment) => ({ ...value }))
  .pipe(z.record(z.string(), z.string().optional()))
  .optional()

const command = z.string().min(1)
const args = z.array(z.string()).optional()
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

export const httpConfigSchema = objectOf<HttpConfig>({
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
}).refine((config) => config.url ?? config.command, 'Give a "url", or a "command" that listens on the given port')

export const serverAdditionsSchema = objectOf<ServerAdditions>({ args, env: variables, headers: variables })
