import type { Agent } from '../../core/agent.ts'
import { objectIn } from '../../system/text/json.ts'
import { serverName, toolName } from './tool-names.ts'

/** The limits of the Messages API, past which the CLI drops a tool rather than have every request refused. */
const LONGEST_NAME = 128
const PROPERTY_NAME = /^[\w.-]{1,64}$/

export const caveat: NonNullable<Agent['caveat']> = ({ server, tool }) => {
  if (!tool) return serverName(server) === server ? undefined : `the name is reserved, so it is ${serverName(server)}`
  const meta = objectIn(tool._meta)
  const { visibility } = objectIn(meta.ui)
  if (Array.isArray(visibility) && !visibility.includes('model'))
    return "_meta.ui.visibility keeps it for the server's widget"
  if (toolName(server, tool.name).length > LONGEST_NAME) {
    return `with the server's name before it, the name is over ${LONGEST_NAME} characters`
  }
  const odd = Object.keys(objectIn(objectIn(tool.inputSchema).properties)).find((name) => !PROPERTY_NAME.test(name))
  if (odd !== undefined) return `the model's API allows no property named ${JSON.stringify(odd)}`
  if (meta['anthropic/requiresUserInteraction'] === true) {
    return 'anthropic/requiresUserInteraction makes a person approve each call, and a trial has none'
  }
  return undefined
}
