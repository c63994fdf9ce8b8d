import { locateModel } from '../../agents/registry.ts'
import type { Agent, DialectName } from '../../core/agent.ts'
import type { Block, ModelRequest } from '../../core/model-request.ts'
import { library } from '../../system/libraries.ts'
import { excerpt, formatCount } from '../../system/text/format.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import { findBareArray, findDanglingRef, findInvalidKeyword, subschemasOf } from '../../tools/mcp/schema-faults.ts'
import { targetOf } from '../../tools/mcp/variant/subschemas.ts'

// What each provider refuses. One breach fails the whole request.

export const PROVIDER_NAMES = { anthropic: 'Anthropic', openai: 'OpenAI', google: 'Google' }
export type Provider = keyof typeof PROVIDER_NAMES

/** The parts of a request that rules are about. */
interface Subjects {
  name: string
  schema: JsonObject
  /** Of the tools in one request. */
  count: number
  image: { mediaType: string; data: string }
}

interface Rule<Subject> {
  provider: Provider
  /** `error` when the source is the provider's own word on this API. `warning` when it is second-hand. */
  level: 'error' | 'warning'
  source: string
  /** What is at fault, if anything is. */
  find(subject: Subject): string | undefined
}

const ANTHROPIC_MCP = 'code.claude.com/docs/en/mcp'
const GOOGLE_TYPES = 'the types of @google/genai 2.32'

const RULES: { [Part in keyof Subjects]: Rule<Subjects[Part]>[] } = {
  name: [
    {
      provider: 'anthropic',
      level: 'warning',
      source: 'the limits that Claude Code 2.1 keeps',
      find: named(/^[\w-]+$/, 128),
    },
    {
      provider: 'openai',
      level: 'warning',
      source: 'the types of openai 6.49, for Chat Completions',
      find: named(/^[\w-]+$/, 64),
    },
    { provider: 'google', level: 'error', source: GOOGLE_TYPES, find: named(/^[A-Za-z_][\w.:-]*$/, 128) },
  ],
  schema: [
    { provider: 'anthropic', level: 'error', source: ANTHROPIC_MCP, find: atRoot('oneOf', 'anyOf', 'allOf') },
    { provider: 'anthropic', level: 'error', source: ANTHROPIC_MCP, find: findOddProperty },
    { provider: 'anthropic', level: 'error', source: ANTHROPIC_MCP, find: findInvalidKeyword },
    {
      provider: 'openai',
      level: 'warning',
      source: 'chatanywhere/GPT_API_free issue 403',
      find: atRoot('oneOf', 'anyOf', 'allOf', 'enum', 'not'),
    },
    { provider: 'openai', level: 'warning', source: 'spacelift-io/spacectl issue 402', find: findBareArray },
    {
      provider: 'openai',
      level: 'warning',
      source: 'mark3labs/mcphost issue 88',
      find: ({ properties }) => (properties ? undefined : 'the schema has no properties keyword'),
    },
    {
      provider: 'google',
      level: 'error',
      source: GOOGLE_TYPES,
      find: ({ type = 'object' }) => (type === 'object' ? undefined : 'the schema\'s type is not "object"'),
    },
    { provider: 'google', level: 'warning', source: 'google-gemini/gemini-cli issue 13326', find: findDanglingRef },
    { provider: 'google', level: 'warning', source: 'google-gemini/gemini-cli issue 14945', find: findCircularRef },
  ],
  count: [
    { provider: 'openai', level: 'warning', source: "users' reports on Chat Completions", find: atMost(128) },
    { provider: 'google', level: 'error', source: GOOGLE_TYPES, find: atMost(512) },
  ],
  image: [
    {
      provider: 'anthropic',
      level: 'error',
      source: 'the types of @anthropic-ai/sdk 1.25',
      find: ofType('jpeg', 'png', 'gif', 'webp'),
    },
    { provider: 'anthropic', level: 'warning', source: 'anthropics/claude-code issue 5147', find: noLargerThan(8000) },
    {
      provider: 'google',
      level: 'error',
      source: 'ai.google.dev/gemini-api/docs/image-understanding',
      find: ({ mediaType }) => (mediaType.startsWith('image/svg') ? `an image is ${mediaType}` : undefined),
    },
  ],
}

export interface Breach extends Pick<Rule<unknown>, 'level'> {
  /** Such as `Google refuses a request in which there are 525 tools, and its limit is 512 (source).` */
  message: string
}

export function findBreaches<Part extends keyof Subjects>(
  provider: Provider,
  part: Part,
  subject: Subjects[Part],
): Breach[] {
  return RULES[part].flatMap(({ level, source, ...rule }) => {
    const fault = rule.provider === provider && rule.find(subject)
    const verb = level === 'error' ? 'refuses' : 'is reported to refuse'
    return fault
      ? {
          level,
          message: `${PROVIDER_NAMES[provider]} ${verb} a request in which ${excerpt(fault, 200)} (source: ${source}).`,
        }
      : []
  })
}

/** In the images of a tool's result, as the model is sent it. */
export function findImageBreaches(provider: Provider, blocks: Block[]): Breach[] {
  return blocks.flatMap(({ type, source }) => {
    const { media_type: mediaType, data } = objectIn(source)
    return type === 'image' && typeof mediaType === 'string'
      ? findBreaches(provider, 'image', { mediaType, data: String(data) })
      : []
  })
}

/** Why the provider would refuse a request for a result that it holds, if it would. */
export function findRefusedResult(provider: Provider, { messages }: ModelRequest): string | undefined {
  const blocks = messages.flatMap(({ content }) => content)
  for (const { content, tool_use_id: call } of blocks) {
    const breach = Array.isArray(content) && findImageBreaches(provider, content).find(({ level }) => level === 'error')
    if (breach)
      return `The result of ${blocks.find(({ id }) => id === call)?.name} cannot reach a model. ${breach.message}`
  }
  return undefined
}

const BY_DIALECT: Record<DialectName, Provider> = {
  'anthropic-messages': 'anthropic',
  'openai-responses': 'openai',
  'google-generate-content': 'google',
}

/** Whose rules apply to an agent's requests. The `api` agent sends the same tools to whoever serves its model. */
export function providerOf({ name, scripted }: Agent, model: string | undefined): Provider | undefined {
  if (name !== 'api' || model === undefined) return scripted && BY_DIALECT[scripted.api]
  try {
    const { provider } = locateModel(model, {})
    return provider === 'compatible' ? undefined : provider
  } catch {
    return undefined
  }
}

function named(characters: RegExp, longest: number): Rule<string>['find'] {
  return (name) => {
    if (name.length > longest) return `a tool's name is over ${longest} characters`
    return characters.test(name) ? undefined : `a tool's name does not match ${characters.source}`
  }
}

function atRoot(...keywords: string[]): Rule<JsonObject>['find'] {
  return (schema) => {
    const found = keywords.find((keyword) => keyword in schema)
    return found && `a schema has ${found} at its root`
  }
}

function atMost(most: number): Rule<number>['find'] {
  return (count) => (count > most ? `there are over ${most} tools, and this has ${formatCount(count)}` : undefined)
}

function ofType(...formats: string[]): Rule<Subjects['image']>['find'] {
  return ({ mediaType }) =>
    formats.some((format) => mediaType === `image/${format}`) ? undefined : `an image is ${mediaType}`
}

function noLargerThan(pixels: number): Rule<Subjects['image']>['find'] {
  return ({ data }) => {
    try {
      const { width, height } = library('image-size').imageSize(Buffer.from(data, 'base64'))
      return Math.max(width, height) > pixels ? `an image has a side over ${formatCount(pixels)} pixels` : undefined
    } catch {
      return undefined
    }
  }
}

function findOddProperty({ properties }: JsonObject): string | undefined {
  const odd = Object.keys(objectIn(properties)).find((name) => !/^[\w.-]{1,64}$/.test(name))
  return odd === undefined ? undefined : `a property is named ${JSON.stringify(odd)}`
}

function findCircularRef(root: JsonObject): string | undefined {
  const refsIn = (schema: unknown): string[] => {
    const { $defs, definitions, ...body } = objectIn(schema)
    return subschemasOf(body).flatMap(({ schema: { $ref } }) => (typeof $ref === 'string' ? $ref : []))
  }
  const [entered, left] = [new Set<string>(), new Set<string>()]
  const findCircle = (schema: unknown): string | undefined => {
    for (const ref of refsIn(schema)) {
      if (left.has(ref)) continue
      if (entered.has(ref)) return ref
      entered.add(ref)
      const circle = findCircle(targetOf(ref, root))
      if (circle) return circle
      left.add(ref)
    }
    return undefined
  }
  const ref = findCircle(root)
  return ref && `the $ref to ${ref} leads round in a circle`
}
