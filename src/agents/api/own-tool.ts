import { z } from 'zod'
import type { Awaitable } from '../../system/process/awaitable.ts'
import type { LoopTool, Output } from './tool.ts'
import { refusal } from './tool.ts'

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
