import type { ToolRef } from '../../core/events.ts'
import { sha256 } from '../../system/text/digest.ts'
import type { JsonObject } from '../../system/text/json.ts'

export interface Output {
  text: string
  images?: { mediaType: string; data: string }[]
  isError?: boolean
  refused?: boolean
}

/** A tool as the loop offers it. A throw from `call` is shown to the model as an error. */
export interface LoopTool extends ToolRef {
  description: string | undefined
  inputSchema: unknown
  call(input: JsonObject): Promise<Output>
}

export const refusal = (text: string): Output => ({ text, isError: true, refused: true })

/** OpenAI and Google take no longer name. */
const LONGEST_NAME = 64

export function toolName(server: string, tool: string): string {
  const name = `${server}__${tool}`.replace(/[^\w-]/g, '_')
  return name.length <= LONGEST_NAME ? name : `${name.slice(0, LONGEST_NAME - 9)}_${sha256(name).slice(0, 8)}`
}
