import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { startGitHub } from '../../../fixtures/github/api/index.ts'

export const CONTROLLER = `github_pat_${'c0'.repeat(20)}`
export const AGENT = `github_pat_${'a9'.repeat(20)}`
export const WRITING = { contents: 'write', issues: 'write', pull_requests: 'write' }

/** The API and the `docker` command, and settings that point `live` at them and at nothing else. */
export async function startLiveStandIns({ tokens = {}, classicScopes = {} } = {}) {
  const github = await startGitHub({
    owner: 'octo',
    organizations: ['acme'],
    tokens: { [CONTROLLER]: { ...WRITING, administration: 'write' }, [AGENT]: WRITING, ...tokens },
    classicScopes,
  })
  const dir = fs.mkdtempSync(join(tmpdir(), 'docker-stand-in-'))
  onTestFinished(async () => {
    await github.close()
    fs.rmSync(dir, { recursive: true })
  })
  fs.mkdirSync(join(dir, 'containers'))
  const script = fileURLToPath(new URL('docker.js', import.meta.url))
  fs.writeFileSync(join(dir, 'docker'), `#!/bin/sh\nexec "${process.execPath}" "${script}" "$@"\n`, { mode: 0o755 })

  const docker = {
    dir,
    stop: () => fs.writeFileSync(join(dir, 'stopped'), ''),
    containers: () => fs.readdirSync(join(dir, 'containers')),
    log: () =>
      fs
        .readFileSync(join(dir, 'log.jsonl'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  }
  const env = {
    PATH: process.env.PATH,
    TRIALS_GITHUB: 'live',
    GITHUB_HOST: github.url,
    GITHUB_MCP_URL: `${github.url}/no-endpoint-here`,
    GITHUB_MCP_DOCKER: join(dir, 'docker'),
    DOCKER_CONFIG: dir,
    GITHUB_CONTROLLER_TOKEN: CONTROLLER,
    GITHUB_AGENT_TOKEN: AGENT,
    GITHUB_SANDBOX_OWNER: 'octo',
  }
  return { github, docker, env }
}
