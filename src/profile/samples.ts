import { z } from 'zod'
import { readDataFile } from '../load/data-file.ts'
import { asJson } from '../load/tasks/fields.ts'
import { Malformed } from '../load/tasks/format.ts'
import { readJson } from '../load/tasks/formats/json.ts'
import { readYaml } from '../load/tasks/formats/yaml.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'

const sampleSchema = z.strictObject({
  tool: z.string(),
  input: z.record(z.string(), z.json()).default({}),
  /** Needed only when two servers have a tool of that name. */
  server: z.string().optional(),
})

export type SampleCall = z.infer<typeof sampleSchema>

const EXAMPLE = 'Expected a list in YAML or JSON, such as [{ "tool": "get_order", "input": { "id": 7 } }].'

/** Reads values as a task's `calls` are read, so that `007` and an id of 19 digits reach the server as they are written. */
export function readSamples(path: string | undefined): SampleCall[] {
  if (path === undefined) return []
  if (!isFile(path)) throw new UsageError(`There is no file of calls at ${path}. ${EXAMPLE}`)
  return readDataFile(path, (text) => {
    const rows = (/\.json$/i.test(path) ? readJson : readYaml)(text)
    if (rows.length === 0) throw new Malformed(1, `It holds no call. ${EXAMPLE}`)
    return rows.map(({ value, lineOf }) => {
      const { data, error } = sampleSchema.safeParse(asJson(value))
      if (data) return data
      throw new Malformed(lineOf([]), `This is not a call.\n${z.prettifyError(error)}\n${EXAMPLE}`)
    })
  })
}
