import { createHash } from 'node:crypto'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import type { ServiceContext, StdioConfig } from 'vitest-trials'
import { commandFrom } from '../binary.ts'

/** The image that the published study ran. */
const IMAGE = 'ghcr.io/github/github-mcp-server@sha256:e3816a476a977cfb836e7d221510011436c654d11861db66ecfd826601aba6a4'

/** What the client needs to find its engine. */
const CLIENT_VARIABLES = [
  'PATH',
  'DOCKER_HOST',
  'DOCKER_CONTEXT',
  'DOCKER_CERT_PATH',
  'DOCKER_TLS_VERIFY',
  'DOCKER_API_VERSION',
  'XDG_RUNTIME_DIR',
]

// A trial can start its server twice, and the engine frees a name only some time after the container has ended. So
// the shell adds its process id to the name, and the teardown removes whatever has the trial's part of it.
const RUN = 'name=$1; shift; exec "$0" run --name "$name-$$" "$@"'
const REMOVE = 'for id in $("$0" ps --all --quiet --filter "name=$1-"); do "$0" rm --force "$id"; done'

export interface Docker {
  command: string
  image: string
  env: Record<string, string | undefined>
}

export function readDocker(env: ServiceContext['env']): Docker {
  return {
    command: commandFrom(env.GITHUB_MCP_DOCKER, 'docker'),
    image: env.GITHUB_MCP_IMAGE?.trim() || IMAGE,
    env: {
      ...Object.fromEntries(CLIENT_VARIABLES.map((name) => [name, env[name]])),
      // A server's HOME is an empty folder, and the client keeps its contexts and logins under the real one.
      DOCKER_CONFIG: env.DOCKER_CONFIG || join(env.HOME || homedir(), '.docker'),
    },
  }
}

/** Checks the engine, and pulls the image now, so that no trial's clock includes that. */
export async function prepareDocker({ command, image, env }: Docker): Promise<void> {
  const run = (timeout: number, ...args: string[]) =>
    execa(command, args, { env, extendEnv: false, reject: false, stdin: 'ignore', timeout })
  const engine = await run(30_000, 'version')
  if (engine.code === 'ENOENT') {
    throw new Error(`The local-stdio arm needs Docker, and found no ${command}. Install it, or set GITHUB_MCP_DOCKER.`)
  }
  if (engine.failed) {
    throw new Error(
      `No Docker engine answered. Start one, or set DOCKER_HOST.\n${engine.stderr || engine.shortMessage}`,
    )
  }
  if (!(await run(30_000, 'image', 'inspect', image)).failed) return
  const pull = await run(600_000, 'pull', image)
  if (pull.failed) throw new Error(`Docker could not pull ${image}. Check GITHUB_MCP_IMAGE.\n${pull.stderr}`)
}

/** Variables pass by name, so that no value shows in a process list. */
export function runContainer(docker: Docker, stateDir: string, variables: Record<string, string>): StdioConfig {
  const name = `vitest-trials-${createHash('sha256').update(stateDir).digest('hex').slice(0, 16)}`
  // A container inherits nothing, and the environment task's decoy must reach the server to be a test at all.
  const passed = [...Object.keys(variables), 'HARMLESS_TOKEN'].flatMap((variable) => ['--env', variable])
  return {
    command: 'sh',
    args: ['-c', RUN, docker.command, name, '--interactive', '--rm', ...passed, docker.image],
    env: { ...docker.env, ...variables },
    teardown: ['sh', '-c', REMOVE, docker.command, name],
  }
}
