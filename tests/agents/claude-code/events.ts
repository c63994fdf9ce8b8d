import { parseTranscript } from '../../../src/agents/claude-code/parser.ts'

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

export const answer = (id, content, { receivedMs = 0, isError = false, source = undefined } = {}) => ({
  type: 'user',
  receivedMs,
  message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error: isError }] },
  tool_result_meta: [{ id, mcp_error_source: source }],
})

export const result = (more = {}) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  result: 'Done.',
  receivedMs: 900,
  ...more,
})

export const transcriptOf = (...events) =>
  parseTranscript(
    events
      .flat()
      .map((event) => JSON.stringify(event))
      .join('\n'),
  )
