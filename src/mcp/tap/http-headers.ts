import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http'
import { objectIn, parseJson } from '../../text/json.ts'
import { readableEncodings } from './http-body.ts'

/** These describe one connection, and there are two. */
const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'proxy-connection']

export function passedOn(headers: IncomingHttpHeaders, dropped: string[] = []): OutgoingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name) && !dropped.includes(name)),
  )
}

/** A request's headers as the agent would have sent them to the server, had it not been sent to `entrance`. */
export function headersFor(headers: IncomingHttpHeaders, entrance: string, { host, origin }: URL): OutgoingHttpHeaders {
  const accepted = headers['accept-encoding']
  return {
    ...passedOn(headers),
    host,
    ...(headers.origin === entrance && { origin }),
    ...(accepted && { 'accept-encoding': readableEncodings(accepted) }),
  }
}

/** The 2026 protocol repeats a call's tool and some of its arguments in headers, and servers refuse a mismatch. */
export function mirrorChange(headers: OutgoingHttpHeaders, before: string, after: string): OutgoingHttpHeaders {
  const [old, now] = [before, after].map((text) => objectIn(objectIn(parseJson(text)).params))
  const [oldInput, input] = [objectIn(old?.arguments), objectIn(now?.arguments)]
  const changed: OutgoingHttpHeaders = { ...headers, 'content-length': Buffer.byteLength(after) }
  if ('mcp-name' in headers) changed['mcp-name'] = headerValue(now?.name ?? now?.uri)
  for (const header of Object.keys(headers).filter((name) => name.startsWith('mcp-param-'))) {
    const names = Object.keys(oldInput).filter((name) => headerValue(oldInput[name]) === headers[header])
    const name = names.find((candidate) => header === `mcp-param-${candidate.toLowerCase()}`) ?? names[0]
    if (name === undefined) continue
    if (input[name] === undefined) delete changed[header]
    else changed[header] = headerValue(input[name])
  }
  return changed
}

function headerValue(value: unknown): string {
  const text = String(value)
  return /^[!-~]([ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`
}
