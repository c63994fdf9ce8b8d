import { type Format, listWithoutTable } from '../format.ts'
import { listStandard, readStandardEntry } from '../standard-entry.ts'

/** A file that shows no sign of its client, such as an entry saved from a server's README. */
export const standard: Format = {
  client: 'Claude Code, Claude Desktop, Cursor or a client like them',
  path: /./,
  list(file) {
    const servers = listStandard(file)
    return servers.length > 0 ? servers : listWithoutTable(file)
  },
  read: readStandardEntry,
}

/** A client that adds nothing to the standard entry. */
function plain(client: string, path: RegExp, marks: RegExp): Format {
  return { client, path, marks, list: listStandard, read: readStandardEntry }
}

export const claudeDesktop = plain('Claude Desktop', /\/claude_desktop_config\.json$/, /"globalShortcut"\s*:/)
export const cursor = plain('Cursor', /\/\.cursor\/[^/]+$/, /"CLIENT_ID"\s*:/)
export const windsurf = plain('Windsurf', /\/mcp_config\.json$/, /"serverUrl"\s*:/)
