import { type Format, listAt } from '../format.ts'
import { readStandardEntry } from '../standard-entry.ts'

export const cursor: Format = {
  client: 'Cursor',
  path: /\/\.cursor\/[^/]+$/,
  marks: /"CLIENT_ID"\s*:/,
  list: (file) => listAt(file, ['mcpServers']),
  read: readStandardEntry,
}
