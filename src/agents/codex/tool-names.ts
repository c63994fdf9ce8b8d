import type { ModelRequest } from '../../core/model-request.ts'

/** Runs the model's JavaScript, from which it calls every other tool. */
export const EXEC = 'exec'
/** Brings more output of a script that is still running. */
export const WAIT = 'wait'

/** No setting takes these away. */
export const RESOURCE_TOOLS = ['list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource']
export const FIXED_TOOLS = [
  EXEC,
  WAIT,
  'tool_search',
  'send_message_to_user_async',
  'clock__curr_time',
  ...RESOURCE_TOOLS,
]

export const respell = (name: string): string => name.replace(/\W/g, '_')

export function toolName(server: string, tool: string): string {
  return `mcp__${respell(server)}__${respell(tool)}`
}

/** The servers whose tools the model has to look up, each with the line of its instructions that is shown. */
export function deferredServers({ system }: ModelRequest): { namespace: string; line: string }[] {
  const notice = system.find(({ text }) => text?.includes('Deferred tool namespaces:'))?.text ?? ''
  return [...notice.matchAll(/^- (mcp__\w+)(?:: (.*))?$/gm)].map(([, namespace = '', line = '']) => ({
    namespace,
    line,
  }))
}

/** The tools whose declarations a text holds. */
export function declaredIn(text: string): string[] {
  return [...new Set([...text.matchAll(/declare const tools: \{ (\w+)\(/g)].map(([, name = '']) => name))]
}
