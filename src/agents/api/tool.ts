import { z } from 'zod'
import type { ToolRef } from '../../core/events.ts'
import type { Awaitable } from '../../system/process/awaitable.ts'
import { sha256 } from '../../system/text/digest.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { plainName } from '../tool-names.ts'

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

/** The tool that reads a skill. */
export const SKILL = 'Skill'

/** OpenAI and Google take no longer name. */
const LONGEST_NAME = 64

export function toolName(server: string, tool: string): string {
  const name = plainName(`${server}__${tool}`)
  return name.length <= LONGEST_NAME ? name : `${name.slice(0, LONGEST_NAME - 9)}_${sha256(name).slice(0, 8)}`
}

/** One of the loop's own tools. It refuses arguments that do not fit `shape`. */
export function ownTool<Shape extends z.ZodRawShape>(
  tool: string,
  description: string,
  shape: Shape,
  work: (input: z.infer<z.ZodObject<Shape>>) => Awaitable<string | Output>,
): LoopTool {
  const schema = z.object(shape)
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { io: 'input' })
  const call: LoopTool['call'] = async (input) => {
    const { data, error } = schema.safeParse(input)
    if (error) return refusal(z.prettifyError(error))
    const output = await work(data)
    return typeof output === 'string' ? { text: output } : output
  }
  return { server: null, tool, description, inputSchema, call }
}
