// Takes the place of the `docker` command. It keeps its state where the real client keeps its own, in DOCKER_CONFIG,
// and its containers stay there until they are removed, as one does that outlives its client.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

const path = (...parts) => join(process.env.DOCKER_CONFIG, ...parts)
const [command, ...args] = process.argv.slice(2)
const note = (entry) => fs.appendFileSync(path('log.jsonl'), `${JSON.stringify({ command, args, ...entry })}\n`)

function fail(message) {
  console.error(message)
  process.exit(1)
}

if (command !== 'run') note()
if (fs.existsSync(path('stopped'))) fail('Cannot connect to the Docker daemon. Is it running?')
if (command === 'image' && !fs.existsSync(path('pulled'))) fail('No such image')
if (command === 'pull' && args[0].includes('nothing')) fail('manifest unknown')
if (command === 'pull') fs.writeFileSync(path('pulled'), '')
if (command === 'rm') fs.rmSync(path('containers', args.at(-1)))
if (command === 'ps') {
  const names = fs.readdirSync(path('containers'))
  console.log(names.filter((name) => name.includes(args.at(-1).replace('name=', ''))).join('\n'))
}
if (command === 'run') {
  const flag = { type: 'boolean' }
  const options = { name: { type: 'string' }, env: { type: 'string', multiple: true }, interactive: flag, rm: flag }
  const { values } = parseArgs({ args, options, allowPositionals: true })
  if (!values.interactive) fail('Without --interactive the server has no input.')
  // Fails when the name is taken, as the engine does.
  fs.writeFileSync(path('containers', values.name), '', { flag: 'wx' })
  const passed = values.env.filter((name) => name in process.env)
  note({ passed })
  const server = createRequire(import.meta.url).resolve('#github-server')
  for (const name of Object.keys(process.env)) if (!passed.includes(name)) delete process.env[name]
  process.argv = [process.execPath, server, 'stdio']
  await import(server)
}
