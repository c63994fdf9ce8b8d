import type { Block, ModelRequest, ModelTool } from '../../core/model-request.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { isObject, objectIn, parseJson } from '../../system/text/json.ts'
import type { ToolUse } from './dialect.ts'
import { objectsIn, textIn } from './dialect.ts'
import { mediaBlock, textBlock } from './request.ts'

export const TOOL_SEARCH = 'tool_search'

/** Tools in this namespace go by their own names. */
const PLAIN = 'functions'

/** A tool in a namespace is named `NAMESPACE__TOOL`. The namespace's description goes with the system prompt. */
export function readRequest(body: unknown): ModelRequest {
  const { model, instructions, input, tools, prompt_cache_key, client_metadata, ...parameters } = objectIn(body)
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : objectsIn(input)
  const isSystem = ({ role }: JsonObject): boolean => role === 'developer' || role === 'system'
  const offered = [tools, ...items.map((item: JsonObject) => item.tools)].flatMap(objectsIn)
  const namespaces = offered.flatMap(({ type, description }) => (type === 'namespace' && textIn(description)) || [])
  return {
    ...parameters,
    model: String(model),
    metadata: { prompt_cache_key, client_metadata },
    system: [instructions, ...items.filter(isSystem).map(({ content }) => content), ...new Set(namespaces)].flatMap(
      readContent,
    ),
    tools: [...new Map(offered.flatMap(readTools).map((tool) => [tool.name, tool])).values()],
    messages: items.filter((item) => !isSystem(item)).flatMap(readItem),
  }
}

function nameOf({ name, type }: JsonObject, namespace: unknown): string {
  const own = textIn(name) ?? String(type)
  return typeof namespace === 'string' && namespace !== PLAIN ? `${namespace}__${own}` : own
}

function readTools(offered: JsonObject): ModelTool[] {
  const [members, namespace] = offered.type === 'namespace' ? [objectsIn(offered.tools), offered.name] : [[offered]]
  return members.map((tool) => {
    const { description, parameters, format, ...rest } = tool
    return {
      ...rest,
      namespace: namespace === PLAIN ? undefined : namespace,
      name: nameOf(tool, namespace),
      description: textIn(description),
      input_schema: parameters ?? format,
    }
  })
}

function readItem(item: JsonObject): ModelRequest['messages'] {
  const use = readToolUse(item)
  if (use) return [{ role: 'assistant', content: [{ ...use }] }]
  if (typeof item.role === 'string') return [{ role: item.role, content: readContent(item.content) }]
  if (typeof item.call_id !== 'string') return []
  const surfaced = objectsIn(item.tools)
    .flatMap(readTools)
    .map(({ name }) => ({ type: 'tool_reference', tool_name: name }))
  const content = [...readContent(item.output), ...surfaced]
  return [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: item.call_id, content }] }]
}

export function readToolUse(item: JsonObject): ToolUse | undefined {
  if (!['function_call', 'custom_tool_call', 'tool_search_call'].includes(String(item.type))) return undefined
  const given = typeof item.arguments === 'string' ? parseJson(item.arguments.trim() || '{}') : item.arguments
  return {
    type: 'tool_use',
    id: String(item.call_id),
    name: item.type === 'tool_search_call' ? TOOL_SEARCH : nameOf(item, item.namespace),
    input: isObject(given) ? objectIn(given) : { input: item.input ?? item.arguments },
  }
}

function readContent(content: unknown): Block[] {
  if (typeof content === 'string') return [textBlock(content)]
  return objectsIn(content).flatMap(({ text, image_url }) => {
    const [, mediaType, data] = /^data:([^;,]+);base64,(.*)/s.exec(textIn(image_url) ?? '') ?? []
    if (mediaType && data) return mediaBlock(mediaType, data)
    return typeof text === 'string' ? textBlock(text) : []
  })
}
