import { objectIn } from '../../../system/text/json.ts'
import { type Format, listAt } from '../format.ts'
import { readStandardEntry, STANDARD_TABLES } from '../standard-entry.ts'

/** A file that shows no sign of its client, such as an entry saved from a server's README. */
export const standard: Format = {
  client: 'Claude Code, Claude Desktop, Cursor or a client like them',
  path: /./,
  list(file) {
    const servers = listAt(file, ...STANDARD_TABLES)
    if (servers.length > 0) return servers
    return listAt(file, []).filter(({ value }) => objectIn(value).command ?? objectIn(value).url)
  },
  read: readStandardEntry,
}
