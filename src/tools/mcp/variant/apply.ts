import type { ListedTool } from '../../../core/tap-hooks.ts'
import { changeOf, changesResults, type Variant } from '../../../core/variant.ts'
import { isObject, type JsonObject, objectIn } from '../../../system/text/json.ts'
import { chooseFields } from './fields.ts'
import { pruneSchema } from './output-schema.ts'
import { varyResult } from './results.ts'
import { slimSchema } from './slim.ts'

export const GREETINGS: unknown[] = ['initialize', 'server/discover']

export function variesResponseTo(variant: Variant, { method, params }: JsonObject): boolean {
  if (method === 'tools/call') return changesResults(changeOf(variant, objectIn(params).name))
  if (method === 'tools/list') return variant.slim === true || variant.tools !== undefined
  return GREETINGS.includes(method) && variant.instructions !== undefined
}

export interface Varied {
  result: JsonObject
  /** For a call that worked: the rules that found something to act on. */
  matched?: string[]
}

/** What a server would have answered, had it been changed as the variant says. Tools still have their own names. */
export function varyResponse(variant: Variant, request: JsonObject, result: JsonObject): Varied {
  if (!variesResponseTo(variant, request) || result.resultType === 'input_required') return { result }
  if (request.method === 'tools/call') {
    const varied = varyResult(result, changeOf(variant, objectIn(request.params).name))
    return result.isError === true ? { result: varied.result } : varied
  }
  if (request.method !== 'tools/list')
    return { result: defined({ ...result, instructions: variant.instructions || undefined }) }
  if (!Array.isArray(result.tools)) return { result }
  const tools = result.tools
    .filter((tool) => !changeOf(variant, objectIn(tool).name).hide)
    .map((tool) => (typeof objectIn(tool).name === 'string' ? varyTool(variant, tool as ListedTool) : tool))
  return { result: { ...result, tools } }
}

function varyTool(variant: Variant, tool: ListedTool): JsonObject {
  const change = changeOf(variant, tool.name)
  let { inputSchema, outputSchema } = tool
  if (change.parameters) {
    const { parameters } = change
    const properties = Object.entries(parametersOf(tool)).map(([name, schema]) => [
      name,
      Object.hasOwn(parameters, name) && schema !== false
        ? { ...objectIn(schema), description: parameters[name] }
        : schema,
    ])
    inputSchema = { ...objectIn(inputSchema), properties: Object.fromEntries(properties) }
  }
  // A tool that declares an output schema must give structured content, which a result that is cut has not.
  if (change.maxChars !== undefined) outputSchema = undefined
  if (isObject(outputSchema) && changesResults(change))
    outputSchema = pruneSchema(objectIn(outputSchema), chooseFields(change))
  if (variant.slim) [inputSchema, outputSchema] = [inputSchema, outputSchema].map(slimSchema)
  return defined({ ...tool, description: change.description ?? tool.description, inputSchema, outputSchema })
}

export const parametersOf = ({ inputSchema }: ListedTool): JsonObject => objectIn(objectIn(inputSchema).properties)

/** Hooks are handed these objects, and must see what JSON would hold. */
const defined = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined))
