#!/usr/bin/env node
// A stand-in for the CLI that misbehaves in the way that its prompt names.
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const prompt = fs.readFileSync(0, 'utf8')
const print = (text) => new Promise((resolve) => process.stdout.write(text, resolve))
const emit = (event) => print(`${JSON.stringify(event)}\n`)
const say = (text) =>
  emit({ type: 'assistant', message: { id: 'm1', content: [{ type: 'text', text }], usage: { input_tokens: 7 } } })
const result = {
  type: 'result',
  subtype: 'success',
  is_error: false,
  result: 'done',
  total_cost_usd: 0.5,
  modelUsage: { m: { inputTokens: 7, outputTokens: 3 } },
}
const hang = () => sleep(120_000)
const ignoreSigterm = () => process.on('SIGTERM', () => {})

const behaviours = {
  'ignores-sigterm': async () => {
    ignoreSigterm()
    spawn('sh', ['-c', 'trap "" TERM; sleep 120'], { stdio: 'inherit' })
    await say('still here')
    await hang()
  },
  'hangs-after-result': () => emit(result).then(hang),
  'tears-the-last-line': () => print(JSON.stringify(result).slice(0, 40)),
  'prints-garbage': () =>
    print(Buffer.from('hello\n\xff\xfe{"type":\n[1]\n{"type":"novel"}\n', 'latin1')).then(() => emit(result)),
  'prints-one-long-line': () => print('x'.repeat(20 * 2 ** 20)).then(() => emit(result)),
  'gives-no-result': () => {
    console.error('out of memory')
    process.exitCode = 9
  },
  'links-out': async () => {
    fs.symlinkSync('../mcp.json', 'config')
    fs.symlinkSync('..', 'parent')
    fs.writeFileSync('own.txt', 'mine')
    await emit(result)
  },
  'fills-the-work-folder': async () => {
    fs.writeFileSync('huge', Buffer.alloc(65 * 2 ** 20))
    await emit(result)
  },
  'echoes-secrets': async () => {
    const secrets = `${process.env.ANTHROPIC_API_KEY} ${process.env.PASSED_ON} ghp_${'a1'.repeat(18)}`
    console.error(secrets)
    fs.writeFileSync(`${process.env.PASSED_ON}.txt`, secrets)
    await print(`not an event: ${secrets}\n`)
    await say(secrets)
    await emit({ ...result, result: secrets })
  },
  slow: () => sleep(250).then(() => emit(result)),
  'very-slow': () => say('thinking').then(hang),
  'waits-for-go': async () => {
    await say('thinking')
    while (!fs.existsSync(process.env.GO_FILE)) await sleep(20)
    await emit(result)
  },
}

const tools = process.argv[process.argv.indexOf('--tools') + 1].split(',').filter((name) => name !== 'ToolSearch')
await emit({ type: 'system', subtype: 'init', tools, mcp_servers: [], claude_code_version: 'stand-in' })
await (behaviours[prompt] ?? (() => emit(result)))()
