import { type Format, listAt } from '../format.ts'
import { readStandardEntry, STANDARD_TABLES } from '../standard-entry.ts'

export const cursor: Format = {
  client: 'Cursor',
  path: /\/\.cursor\/[^/]+$/,
  marks: /"CLIENT_ID"\s*:/,
  list: (file) => listAt(file, ...STANDARD_TABLES),
  read: readStandardEntry,
}
