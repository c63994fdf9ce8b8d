import { type Format, listAt } from '../format.ts'
import { readStandardEntry, STANDARD_TABLES } from '../standard-entry.ts'

export const claudeDesktop: Format = {
  client: 'Claude Desktop',
  path: /\/claude_desktop_config\.json$/,
  marks: /"globalShortcut"\s*:/,
  list: (file) => listAt(file, ...STANDARD_TABLES),
  read: readStandardEntry,
}
