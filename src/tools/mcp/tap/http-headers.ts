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
export function mirrorChange(headers: Headers, before: string, after: string): Headers {
  const [old, now] = [before, after].map((text) => objectIn(objectIn(parseJson(text)).params))
  const [oldInput, input] = [objectIn(old?.arguments), objectIn(now?.arguments)]
  const changed = { ...headers }
  if (headers['mcp-name']) changed['mcp-name'] = [headerValue(now?.name ?? now?.uri)]
  for (const header of Object.keys(headers).filter((name) => name.startsWith('mcp-param-'))) {
    const names = Object.keys(oldInput).filter((name) => headerValue(oldInput[name]) === headers[header]?.[0])
    const name = names.find((candidate) => header === `mcp-param-${candidate.toLowerCase()}`) ?? names[0]
    if (name !== undefined) changed[header] = input[name] === undefined ? undefined : [headerValue(input[name])]
  }
  return changed
}

function headerValue(value: unknown): string {
  const text = String(value)
  return /^[!-~]([ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`
}
