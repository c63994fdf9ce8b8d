import type { Scripting } from '../../core/agent.ts'
import { objectIn } from '../../system/text/json.ts'
import { PLUGIN, SKILL, TOOL_SEARCH } from './tool-names.ts'

const REMINDERS = /(\n{0,2}<system-reminder>\n(?:(?!<system-reminder>).)*?<\/system-reminder>\n?)+$/s

export const SCRIPTING: Scripting = {
  api: 'anthropic-messages',
  write: (path, content) => ({ name: 'Write', input: { file_path: path, content } }),
  skill: ({ name }) => ({ name: SKILL, input: { skill: `${PLUGIN}:${name}` } }),
  search: {
    tool: TOOL_SEARCH,
    byKeyword: (query) => ({ query }),
    byName: (name) => ({ query: `select:${name}` }),
    announcedIn: (text) =>
      text.includes('deferred tools are now available') ? (text.match(/^mcp__\S+$/gm) ?? []) : [],
  },
  unwrap: (text) => text.replace(REMINDERS, ''),
  // Keep docs/transports.md in step with this list.
  masks: [
    [/(?<=Today's date is )[\d-]+/g, 'date'],
    [/(?<=\/tool-results\/)[\w.-]+\w/g, 'file'],
    // The CLI counts this down from the usage that the scripted model reports, and the rest of the input decides that.
    [/(?<=<total_tokens>)\d+/g, 'count'],
  ],
  contextWindowIn: ({ modelUsage }) =>
    Number(objectIn(Object.values(objectIn(modelUsage))[0]).contextWindow) || undefined,
  // It holds a checksum of the unmasked prompt.
  isBookkeeping: (text) => text.startsWith('x-anthropic-billing-header'),
}
