import { z } from 'zod'
import { describeError, UsageError } from '../system/errors.ts'
import { isFile, readSavedText } from '../system/files.ts'

const sampleSchema = z.strictObject({
  tool: z.string(),
  input: z.record(z.string(), z.json()).default({}),
  /** Needed only when two servers have a tool of that name. */
  server: z.string().optional(),
})

export type SampleCall = z.infer<typeof sampleSchema>

const EXAMPLE = 'Expected a list in YAML or JSON, such as [{ "tool": "get_order", "input": { "id": 7 } }].'

export async function readSamples(path: string | undefined): Promise<SampleCall[]> {
  if (path === undefined) return []
  if (!isFile(path)) throw new UsageError(`There is no file of calls at ${path}. ${EXAMPLE}`)
  const { parse } = await import('yaml')
  try {
    return z
      .array(sampleSchema)
      .min(1)
      .parse(parse(readSavedText(path)))
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : describeError(error)
    throw new UsageError(`${path} is not a list of calls.\n${problem}\n${EXAMPLE}`)
  }
}
