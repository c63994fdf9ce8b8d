import { readClaudeStream } from '../../../src/agents/registry.ts'
import { transcriptOf } from '../../../src/agents/transcript.ts'
import { joinWitnesses } from '../../../src/grading/witnesses.ts'

// Events in the shape of the CLI's stream.

export const init = (tools = [], more = {}) => ({
  type: 'system',
  subtype: 'init',
  tools,
  mcp_servers: [],
  receivedMs: 100,
  ...more,
})

export const reply = (turn, block, receivedMs = 0, usage = {}) => ({
  type: 'assistant',
  receivedMs,
  message: { id: `m${turn}`, content: [block], usage },
})

export const say = (turn, text) => reply(turn, { type: 'text', text })

export const call = (turn, id, name, input = {}, receivedMs = 0) =>
  reply(turn, { type: 'tool_use', id, name, input }, receivedMs)

export const answer = (id, content, { receivedMs = 0, isError = false } = {}) => ({
  type: 'user',
  receivedMs,
  message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error: isError }] },
})

export const result = (more = {}) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  result: 'Done.',
  receivedMs: 900,
  ...more,
})

/** A trial with nothing on the wire. */
export const witnessedOf = (...lines) => joinWitnesses(transcriptOf(readClaudeStream(lines.flat())), [])
