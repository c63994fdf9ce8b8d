import { resolve } from 'node:path'
import { execa } from 'execa'
import type { ServiceContext } from 'vitest-trials'

const NAME = 'github-mcp-server'
const GET_IT = `Download 1.10 or later from https://github.com/github/${NAME}/releases, and put it on PATH or set GITHUB_MCP_SERVER to it.`

/** A command from a setting. Servers start in other folders, so a relative path is made absolute. */
export function commandFrom(setting: string | undefined, name: string): string {
  const command = setting?.trim() || name
  return command.includes('/') ? resolve(command) : command
}

/** GitHub's MCP server, if there is one that is new enough. */
export async function findBinary(env: ServiceContext['env']): Promise<{ command: string; version: string }> {
  const command = commandFrom(env.GITHUB_MCP_SERVER, NAME)
  const source = command === NAME ? `${NAME} on PATH` : `GITHUB_MCP_SERVER (${command})`
  const { failed, code, stdout } = await execa(command, ['--version'], {
    env: { PATH: env.PATH },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    timeout: 30_000,
  })
  if (code === 'ENOENT') throw new Error(`TRIALS_GITHUB=official found no ${source}.\n${GET_IT}`)
  if (failed) throw new Error(`${source} failed to run with --version${code ? `: ${code}` : ''}.\n${GET_IT}`)

  const [, version, major, minor] = /^Version: v?((\d+)\.(\d+)\S*)/m.exec(stdout) ?? []
  if (version === undefined) throw new Error(`${source} does not say which version it is.\n${GET_IT}`)
  if (Number(major) < 1 || (Number(major) === 1 && Number(minor) < 10)) {
    // It would send the token to whatever listens on port 80.
    throw new Error(`${source} is version ${version}, which drops the port from the stand-in's address.\n${GET_IT}`)
  }
  return { command, version }
}
