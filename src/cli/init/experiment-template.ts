import { isWorking, type Surveyed } from './survey.ts'
import { taskTemplates } from './task-templates.ts'
import { literal } from './templates.ts'

/** `config` is the config's URL, relative to the experiment file. */
export function experimentTemplate(config: string, servers: Surveyed[], compare: boolean): string {
  const working = servers.filter(isWorking)
  const isTogether = !compare && servers.length > 1
  const catalogs = new Set(working.map(({ tools }) => String(tools.map(({ name }) => name).sort())))
  const arms = isTogether
    ? `    together: {\n      servers: {\n${servers.map((server) => line(server, '        ', sourceOf(server))).join('')}      },\n    },\n`
    : servers.map((server) => line(server, '    ', `{ server: ${sourceOf(server)} }`)).join('')
  const tools = `  // 'shared' gives every arm the tools that all have, as for transports; 'own' gives each its own, as for versions.
  tools: '${catalogs.size === 1 ? 'shared' : 'own'}',\n`
  const startIn = `    // startIn: 'client' starts a server where your client does; 'work' gives it each trial's own empty folder.\n`
  return `import { defineExperiment, defineTask, fromConfig } from 'vitest-trials'

// Read when a run starts, so that no secret of it stands here.
const config = new URL(${literal(config)}, import.meta.url)

export default defineExperiment({
  name: 'example',
  arms: {
    // No server: this arm must fail, or the task does not need one.
    baseline: {},
${servers.some(({ isStdio }) => isStdio) ? startIn : ''}${arms}  },
${compare ? tools : ''}  tasks: [
    // A start: it shows only that the server answers. Make the world in \`setup\`, and check a fact from it.
${taskTemplates(working, isTogether)}  ],
})
`
}

function sourceOf({ name, isStdio }: Surveyed): string {
  return `fromConfig(config, ${literal(name)}${isStdio ? ", { startIn: 'client' }" : ''})`
}

function line(server: Surveyed, indent: string, value: string): string {
  const code = `${literal(server.id)}: ${value},\n`
  if (isWorking(server)) return indent + code
  return `${indent}// TODO: this server did not start. Put it back once it does.\n${indent}// ${code}`
}
