import { type JsonObject, objectIn } from '../../system/text/json.ts'

/** The content blocks of a tool's result. */
export function partsOf(result: JsonObject | undefined): JsonObject[] {
  return Array.isArray(result?.content) ? result.content.map(objectIn) : []
}

export function textOf(result: JsonObject | undefined): string {
  return partsOf(result)
    .flatMap(({ text }) => text ?? [])
    .join('\n')
}
