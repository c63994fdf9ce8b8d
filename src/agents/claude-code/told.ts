import type { Catalog } from '../../mcp/catalog.ts'
import type { StoredEvidence } from '../../store/record.ts'
import { stringsIn } from '../../text/json.ts'
import type { Surface } from './command.ts'
import { fullToolName } from './tool-names.ts'

/** The CLI cuts a tool's description, and a server's instructions, to this many characters. */
const LONGEST_TEXT = 4096

/** The part of a catalog that the CLI passes on to the model: the instructions, and each allowed tool by full name. */
export function toldOfCatalog(
  catalog: Catalog,
  serverName: string,
  surface: Surface,
): NonNullable<StoredEvidence['catalog']> {
  const tools = catalog.tools
    .filter(({ name }) => surface.allowed.includes(name))
    .map(({ name, description, inputSchema }) => [
      fullToolName(serverName, name),
      [description.slice(0, LONGEST_TEXT), ...stringsIn(inputSchema)].join('\n'),
    ])
  return { instructions: catalog.instructions.slice(0, LONGEST_TEXT), tools: Object.fromEntries(tools) }
}
