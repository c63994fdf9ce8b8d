import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { findBinary } from '../../../experiments/github/back-ends/binary.ts'
import { connectOfficial, official } from '../../fixtures/github/official.ts'

/** A folder whose `github-mcp-server` runs this shell code. */
function folderWith(code?, mode = 0o755) {
  const dir = fs.mkdtempSync(join(tmpdir(), 'binary-'))
  onTestFinished(() => fs.rmSync(dir, { recursive: true }))
  if (code) fs.writeFileSync(join(dir, 'github-mcp-server'), `#!/bin/sh\n${code}\n`, { mode })
  return dir
}

test.each(['1.10.0', '1.11.2-rc1', '2.0.0'])('version %s is found on PATH', async (version) => {
  const PATH = folderWith(`echo Server; echo Version: v${version}`)
  expect(await findBinary({ PATH })).toEqual({ command: 'github-mcp-server', version })
})

test.each([
  ['echo Version: 1.9.0', 0o755, "is version 1.9.0, which drops the port from the stand-in's address."],
  ['echo Version: 0.33.0', 0o755, 'is version 0.33.0'],
  ['echo Version: version', 0o755, 'does not say which version it is.'],
  ['exit 3', 0o755, 'failed to run with --version.'],
  ['echo Version: 1.10.0', 0o644, 'failed to run with --version: EACCES.'],
])('one that does "%s" with mode %i is refused', async (code, mode, problem) => {
  const GITHUB_MCP_SERVER = join(folderWith(code, mode), 'github-mcp-server')
  const finding = findBinary({ GITHUB_MCP_SERVER, PATH: folderWith('echo Version: 1.10.0') })
  await expect(finding).rejects.toThrow(`GITHUB_MCP_SERVER (${GITHUB_MCP_SERVER}) ${problem}`)
})

test('a missing one points to the releases', async () => {
  await expect(findBinary({ PATH: folderWith() })).rejects.toThrow(
    /found no github-mcp-server on PATH.*github-mcp-server\/releases.*GITHUB_MCP_SERVER/s,
  )
})

test.skipIf(!official)("the real server's request to another host ends at the stand-in's port", async () => {
  const seen = []
  const server = createServer((request, response) => {
    seen.push(request.url)
    response.writeHead(403).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const client = await connectOfficial({ url: `http://127.0.0.1:${server.address().port}` }, 'github_pat_unused')
  await client.close()
  expect(new Set(seen)).toEqual(new Set(['http://raw.127.0.0.1/_ping']))
})
