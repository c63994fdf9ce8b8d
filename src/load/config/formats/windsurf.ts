import { type Format, listAt } from '../format.ts'
import { readStandardEntry, STANDARD_TABLES } from '../standard-entry.ts'

export const windsurf: Format = {
  client: 'Windsurf',
  path: /\/mcp_config\.json$/,
  marks: /"serverUrl"\s*:/,
  list: (file) => listAt(file, ...STANDARD_TABLES),
  read: readStandardEntry,
}
