#!/usr/bin/env node
// An agent that prints 200 MB of what its prompt names, in lines of 1 MB.
import { readFileSync } from 'node:fs'

const text = 'x'.repeat(2 ** 20)

/** @type {(line: object | string) => Promise<unknown>} */
const print = (line) =>
  new Promise((resolve) => process.stdout.write(`${typeof line === 'string' ? line : JSON.stringify(line)}\n`, resolve))

/** @type {Record<string, (id: string) => (object | string)[]>} */
const FLOODS = {
  events: () => [{ type: 'novel', text }],
  results: (id) => [
    { type: 'assistant', message: { id, content: [{ type: 'tool_use', id, name: 'Read', input: {} }] } },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id, content: text }] } },
  ],
  unreadable: () => [text],
}

const flood = FLOODS[readFileSync(0, 'utf8')]
await print({ type: 'system', subtype: 'init', tools: ['Read', 'Glob', 'Grep', 'Write'], mcp_servers: [] })
for (let count = 0; count < 200; count++) for (const line of flood?.(`call-${count}`) ?? []) await print(line)
await print({ type: 'result', subtype: 'success', result: 'Done.' })
