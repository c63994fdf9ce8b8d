import { readEnvironment } from '../../load/dotenv.ts'
import { loadDefinition } from '../../load/load.ts'
import { readSource } from '../../profile/source.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { type Manifest, manifestSchema } from '../../store/manifest.ts'
import { openFolder } from '../../store/open.ts'
import { isFile } from '../../system/files.ts'
import { plural } from '../../system/text/format.ts'
import { indent, type Printout } from '../printout.ts'
import { findKnown, type WithServers } from './known.ts'
import { describeLeak, scanFolder } from './scan.ts'

export async function run(dir: string, options: { experiment?: string }): Promise<Printout> {
  const store = openFolder(dir)
  const manifest = store.tryJson(MANIFEST_FILE, manifestSchema)
  const env = readEnvironment(process.cwd())
  const { source, unloaded } = await findServers(manifest, options.experiment)
  const { secrets, unread } = await findKnown(source, manifest, env)
  const scan = { ...(await scanFolder(store, secrets)), unread: [...unloaded, ...unread] }
  const { files, known, findings } = scan
  const sought = ['token-shaped strings', 'private keys', ...known].join(', ')
  const verdict =
    findings.length === 0
      ? 'No secret found.'
      : `Found in ${plural(findings.length, 'place')}. Revoke each before you share the folder:`
  return {
    text: [
      `Scanned ${plural(files, 'file')} for ${sought}.`,
      ...scan.unread.map((what) => `Not looked for: the secrets in the settings of ${what}`),
      verdict,
      ...indent(findings.map(describeLeak)),
    ].join('\n'),
    json: scan,
    ok: findings.length === 0,
  }
}

/** The run's experiment. For any other folder, the one here, or else the MCP config. */
async function findServers(
  manifest: Manifest | undefined,
  given: string | undefined,
): Promise<{ source: WithServers; unloaded: string[] }> {
  const file = given ?? manifest?.definition ?? ['trials.yaml'].find(isFile)
  try {
    if (file !== undefined) return { source: (await loadDefinition(file, process.cwd())).experiment, unloaded: [] }
    const arms = isFile('.mcp.json') && { config: readSource([], false, {}) }
    return { source: { arms: arms || {} }, unloaded: [] }
  } catch (error) {
    if (given !== undefined) throw error
    return {
      source: { arms: {} },
      unloaded: [`${file ?? '.mcp.json'}, which did not load. Name it with --experiment.`],
    }
  }
}
