import { objectIn, parseJson } from '../../../system/text/json.ts'
import { readableEncodings } from './http-body.ts'
import type { Headers } from './http-stream.ts'

/** A request's headers as the agent would have sent them to the server, had it not been sent to `entrance`. */
export function headersFor(headers: Headers, entrance: string, { host, origin }: URL): Headers {
  return {
    ...headers,
    host: [host],
    origin: headers.origin?.map((value) => (value === entrance ? origin : value)),
    'accept-encoding': headers['accept-encoding']?.map(readableEncodings),
  }
}

/** The 2026 protocol repeats a call's tool and some of its arguments in headers, and servers refuse a mismatch. */
export function mirrorChange(headers: Headers, before: string, after: string, schemas: Map<unknown, unknown>): Headers {
  if (!headers['mcp-name']) return headers
  const [old = {}, now = {}] = [before, after].map((text) => objectIn(objectIn(parseJson(text)).params))
  const changed: Headers = { ...headers, 'mcp-name': [headerValue(now.name ?? now.uri ?? now.taskId)] }
  if (headers['mcp-method']?.join() !== 'tools/call') return changed
  for (const [name] of paramHeaders(schemas.get(old.name), {})) changed[name] = undefined
  for (const [name, value] of paramHeaders(schemas.get(now.name), now.arguments))
    changed[name] = value === undefined || value === null ? undefined : [headerValue(value)]
  return changed
}

/** The headers that a schema declares with `x-mcp-header`, at any depth of its properties, and their values in `input`. */
function paramHeaders(schema: unknown, input: unknown): [name: string, value: unknown][] {
  const { properties, 'x-mcp-header': name } = objectIn(schema)
  if (typeof name === 'string') return [[`mcp-param-${name.toLowerCase()}`, input]]
  return Object.entries(objectIn(properties)).flatMap(([key, inner]) => paramHeaders(inner, objectIn(input)[key]))
}

function headerValue(value: unknown): string {
  const text = String(value)
  const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text)
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`
}
