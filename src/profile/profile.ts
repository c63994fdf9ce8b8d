import { z } from 'zod'
import { UsageError } from '../system/errors.ts'
import { isFile, readSavedText } from '../system/files.ts'
import { parseJson } from '../system/text/json.ts'

const tokens = z.number().nonnegative()

const toolSchema = z.object({
  /** The server's own name for it. */
  name: z.string(),
  /** Of its name, description and schema, as the model gets them. */
  tokens,
  bytes: z.number(),
  descriptionTokens: tokens,
  schemaTokens: tokens,
  description: z.string(),
  schema: z.unknown().optional(),
  /** As the server lists it. */
  inputSchema: z.unknown().optional(),
})

const findingSchema = z.object({
  kind: z.string().default('changed'),
  /** An `error` means that a tool cannot work for this agent. */
  level: z.enum(['error', 'warning', 'advice']).default('warning'),
  tool: z.string().nullable(),
  message: z.string(),
  /** In each request or, for a result, in each that carries it. */
  savesTokens: z.number().nullable().default(null),
  /** A line of YAML that tries the advice. */
  variant: z.string().optional(),
})

const callSchema = z.object({
  tool: z.string(),
  /** Tells the calls of one tool apart, without storing what they were given. */
  inputHash: z.string().optional(),
  isError: z.boolean(),
  /** Null when no result came from the server. */
  sent: z.object({ bytes: z.number(), tokens }).nullable(),
  /** Under a variant that changed the result: its tokens before that. `sent` is after. */
  tokensBefore: tokens.optional(),
  shown: z.object({ bytes: z.number(), tokens }),
  findings: z.array(z.string()),
})

const serverSchema = z.object({
  name: z.string(),
  /** Of its tools and instructions. */
  tokens,
  version: z.string(),
  protocol: z.string().nullable(),
  /** The agent's first request to it, and the capabilities that the agent offered. */
  handshake: z.object({ first: z.string(), offers: z.array(z.string()) }).optional(),
  startupMs: z.number(),
  instructions: z.object({ text: z.string(), tokens }),
  tools: z.array(toolSchema),
  findings: z.array(findingSchema),
  calls: z.array(callSchema),
  /** The last lines that a stdio server wrote there. */
  stderr: z.string().default(''),
})

const skillSchema = z.object({
  name: z.string(),
  /** Of its name and description, which are in every request. */
  listedTokens: tokens,
  /** Of its instructions, which are in every request after the model has loaded it. */
  loadedTokens: tokens,
})

const agentSchema = z.object({
  name: z.string(),
  version: z.string().nullable(),
  /** What the servers add to every request: the request with them, less the request without. */
  tokens: z.number(),
  /** The same under tool search; null for an agent that has no such mode. */
  tokensWithToolSearch: z.number().nullable(),
  /** The request without them. */
  baseTokens: tokens,
  /** Its model reads a definition only when it looks the tool up, so `tokens` leaves the definitions out. */
  defers: z.boolean(),
  /** Whose context window and prices these are. */
  model: z.string(),
  contextWindow: z.number().nullable(),
  /** Of `tokens`, for one request. */
  costUsd: z.number().nullable(),
  cachedCostUsd: z.number().nullable(),
  /** The least and the most by which the model's own count is likely to multiply the estimate, where it is known to. */
  undercount: z.tuple([z.number(), z.number()]).optional(),
  servers: z.array(serverSchema),
  /** With `--skill`. `tokens` is what they add to every request, with the agent's tool for loading one. */
  skills: z.object({ tokens, each: z.array(skillSchema) }).optional(),
})

const profileSchema = z.object({
  profileVersion: z.literal(1),
  counting: z.string(),
  isEstimate: z.boolean(),
  notes: z.array(z.string()),
  agents: z.array(agentSchema),
})

export type Profile = z.infer<typeof profileSchema>
export type AgentProfile = z.infer<typeof agentSchema>
export type ServerProfile = z.infer<typeof serverSchema>
export type ToolProfile = z.infer<typeof toolSchema>
export type CallProfile = z.infer<typeof callSchema>
export type Finding = z.infer<typeof findingSchema>

export function readSavedProfile(path: string): Profile {
  const again = `Make one with: vitest-trials profile … --save ${path}`
  if (!isFile(path)) throw new UsageError(`There is no saved profile at ${path}. ${again}`)
  const value = parseJson(readSavedText(path))
  const { data } = profileSchema.safeParse(value)
  if (data) return data
  const isLater = z.object({ profileVersion: z.number().gt(1) }).safeParse(value).success
  throw new UsageError(
    `${path} is ${isLater ? 'from a later release of vitest-trials' : 'not a saved profile'}. ${again}`,
  )
}
