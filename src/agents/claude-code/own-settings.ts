import { homedir } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import { isFile, readSavedText } from '../../system/files.ts'
import type { Environment } from '../../system/process/environment.ts'
import { parseJson } from '../../system/text/json.ts'

const settingsSchema = z.object({
  env: z.record(z.string(), z.coerce.string()).default({}),
  apiKeyHelper: z.string().optional(),
  awsCredentialExport: z.string().optional(),
})

export type OwnSettings = z.infer<typeof settingsSchema> & { file: string }

/** What the user's settings files say of who pays. The CLI reads them in daily use, and not in a trial. */
export function readOwnSettings(env: Environment, root: string): OwnSettings[] {
  const files = [
    join(env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), '.claude'), 'settings.json'),
    ...['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name)),
  ]
  return files.filter(isFile).flatMap((file) => {
    const { data } = settingsSchema.safeParse(parseJson(readSavedText(file)))
    return data ? { ...data, file } : []
  })
}
