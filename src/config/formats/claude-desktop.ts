import { type Format, listAt } from '../format.ts'
import { readStandardEntry } from '../standard-entry.ts'

export const claudeDesktop: Format = {
  client: 'Claude Desktop',
  path: /\/claude_desktop_config\.json$/,
  marks: /"globalShortcut"\s*:/,
  list: (file) => listAt(file, ['mcpServers']),
  read: readStandardEntry,
}
