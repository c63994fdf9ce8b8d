import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { onTestFinished } from 'vitest'
import { fromConfig } from '../../../src/load/config/from-config.ts'
import { secretsIn } from '../../../src/system/secrets/settings.ts'

/** A folder with these files. An object is saved as JSON, and DIR in it stands for the folder. */
export function writeProject(files): string {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'cönfig ')))
  onTestFinished(() => fs.rmSync(dir, { recursive: true }))
  for (const [path, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2)
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true })
    fs.writeFileSync(join(dir, path), text.replace(/\bDIR\b/g, dir))
  }
  return dir
}

/** What a server of a config resolves to, with the secrets that it declares. */
export async function resolveEntry(file: string, name: string, { env = {}, workDir, startIn } = {}) {
  const { configure, ...server } = fromConfig(pathToFileURL(file), name, { startIn })
  const secrets = new Set()
  const findSecrets = (settings) => secretsIn(settings).map(({ value }) => secrets.add(value))
  const result = await configure({ env, workDir, stateDir: '/state', findSecrets })
  findSecrets(result)
  return { ...server, ...result, secrets: [...secrets] }
}

/** Resolves the server "shop" of a config's text, or a lone entry. */
export async function load(config, { name = '.mcp.json', files = {}, ...options } = {}) {
  const dir = writeProject({ ...files, [name]: typeof config === 'string' ? config : { mcpServers: { shop: config } } })
  return { dir, ...(await resolveEntry(join(dir, name), 'shop', options)) }
}
