import type { Evidence } from 'vitest-trials'

export type ToolCalls = Evidence['toolCalls']

/** How the servers, and the hosted endpoint in front of one, word a rate limit or a 5xx of GitHub's. */
const OUTAGE =
  /(API|secondary) rate limit|rate limit (already )?exceeded|too many requests|(repositories,|submitted) too quickly|: (429|50[0-4])\b/i

/**
 * Makes the trial an `error` when GitHub turned the agent's server down. That holds even if the agent got over it: its
 * tokens and time would measure the outage, and keeping only such trials as passed would raise the pass rate.
 */
export function requireNoOutage({ toolCalls }: { toolCalls: ToolCalls }): undefined {
  const hit = toolCalls.find((call) => call.underTest && showsOutage(call))
  if (!hit) return
  throw new Error(`GitHub was rate-limited or down during the agent's ${hit.tool}: ${hit.result?.text}`)
}

function showsOutage({ tool, input, result }: ToolCalls[number]): boolean {
  if (!result) return false
  if (result.isError) return OUTAGE.test(result.text)
  // GitHub's server takes any failure to read a file for a wrong path, and then suggests the very path it was given.
  const suggested = tool === 'get_file_contents' ? /^[^\n[]*matching files: (\[.*\])/.exec(result.text)?.[1] : undefined
  return suggested?.includes(JSON.stringify(String(input.path).replace(/^\//, ''))) ?? false
}
