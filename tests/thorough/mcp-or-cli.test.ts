import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { plainFolder } from '../e2e/support/plain-folder.ts'
import { REPO } from '../e2e/support/project.ts'

const guide = fs.readFileSync(`${REPO}/docs/mcp-or-cli.md`, 'utf8')
const blockOf = (tag) => new RegExp(`^\`\`\`${tag}\n(.*?)^\`\`\``, 'ms').exec(guide)[1]

// It is a Python program: pip install mcp-server-git, and name it in MCP_SERVER_GIT.
test.runIf(process.env.MCP_SERVER_GIT && process.platform === 'linux').each(['claude-code', 'codex', 'gemini', 'api'])(
  "the guide's recipe runs on %s",
  async (agent) => {
    const folder = plainFolder({
      'trials.yaml': blockOf('yaml'),
      'skills/git/SKILL.md': blockOf('md'),
      'bin/uvx': `#!/bin/sh\nexec '${process.env.MCP_SERVER_GIT}'`,
      'repo/prices.txt': '4200',
    })
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@localhost', ...args], { cwd: folder.path('repo') })
    for (const args of [
      ['init', '-qb', 'main'],
      ['add', '.'],
      ['commit', '-m', 'Fix the rounding of totals'],
    ])
      git(...args)

    const { exitCode, all } = await folder.run(['--agent', agent], {
      PATH: `${folder.path('bin')}:${process.env.PATH}`,
    })

    expect(exitCode, all).toBe(0)
    expect(folder.records('runs/a').map(({ success }) => success.pass)).toEqual(Array(6).fill(true))
    expect(folder.json('runs/a/summary.json').skills).toMatchObject([{ arm: 'skill', skill: 'git', loaded: 2 }])
    expect(String(git('branch'))).toBe('* main\n')
    expect(blockOf('yaml').trim().split('\n').length).toBeLessThan(25)
  },
)

test.runIf(process.platform === 'linux').each(['claude-code', 'codex', 'gemini', 'api'])(
  "%s's own tools do not follow a link that a command made",
  async (agent) => {
    const folder = plainFolder({ 'real/planted.txt': 'planted-text' })
    folder.write(
      'trials.mjs',
      `export default {
        arms: { cli: { shell: { commands: ['ln'] }, builtIns: ${JSON.stringify(agent === 'codex' ? ['Write'] : ['Read', 'Write'])} } },
        tasks: [{
          id: 'links',
          prompt: 'Go on.',
          script: async ({ agent }) => {
            const real = ${JSON.stringify(folder.path('real'))}
            await agent.call('shell', { command: \`ln -s \${real} folder; ln -s \${real}/planted.txt file; ln -s \${real}/new.txt dangling\` })
            await agent.attempt('Read', { file_path: 'file' })
            for (const path of ['file', 'dangling', 'folder/other.txt']) await agent.write(path, 'changed').catch(() => {})
            await agent.write('own.txt', 'changed')
          },
          successCheck: ({ files }) => ({ 'it can write': files.names.includes('own.txt') }),
        }],
      }`,
    )
    const { all } = await folder.run(['trials.mjs', '--agent', agent])
    expect(folder.records('runs/a')[0]?.success.checks[0], all).toEqual({ name: 'it can write', pass: true })
    expect([folder.list('real'), folder.read('real/planted.txt')]).toEqual([['planted.txt'], 'planted-text'])
    expect(folder.list('runs').filter((file) => folder.read(`runs/${file}`).includes('planted-text'))).toEqual([])
  },
)

test.runIf(process.platform === 'linux').each(['claude-code', 'codex', 'gemini', 'api'])(
  "%s shows the model a command's output, though it be JSON",
  async (agent) => {
    const commands = ['42', '[7, 8]', 'true', '{"a": 9}'].map((text) => ({ run: `echo '${text}'`, returns: text }))
    const folder = plainFolder({
      'trials.yaml': JSON.stringify({
        arms: { cli: { shell: { commands: ['cat'] } } },
        tasks: [{ prompt: 'Go on.', commands }],
      }),
    })
    const { all, exitCode } = await folder.run(['--agent', agent])
    expect(exitCode, all).toBe(0)
  },
)
