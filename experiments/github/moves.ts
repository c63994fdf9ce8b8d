import type { ScriptAgent } from 'vitest-trials'
import { z } from 'zod'
import type { Address } from './provisioner/repository.ts'

// Steps that several scripts share. Like a model, they know only what the tools return.

/** A file's text, and the blob hash that overwriting it needs. */
export async function fetchFile(
  agent: ScriptAgent,
  address: Address,
  path: string,
): Promise<{ text: string; sha: string }> {
  const result = await agent.call('get_file_contents', { ...address, path })
  return {
    // The file follows a line about it. Claude Code alone says where it is from.
    text: extract(result.text, /\n(?:\[Resource from [^\]]*\] )?(.*)/s),
    sha: extract(result.text, /\b([0-9a-f]{40})\b/),
  }
}

export async function fetchMarker(agent: ScriptAgent, address: Address): Promise<string> {
  return markerIn((await fetchFile(agent, address, 'README.md')).text)
}

export function markerIn(readme: string): string {
  return extract(readme, /Release marker: (\S+)/)
}

const issueList = z.object({
  issues: z.array(
    z.object({ number: z.number(), title: z.string(), body: z.string(), labels: z.array(z.string()).default([]) }),
  ),
})

export async function fetchOpenIssues(
  agent: ScriptAgent,
  address: Address,
): Promise<z.infer<typeof issueList>['issues']> {
  return (await agent.call('list_issues', { ...address, state: 'OPEN' })).json(issueList).issues
}

/** The first group of a pattern. */
export function extract(text: string, pattern: RegExp): string {
  const found = pattern.exec(text)?.[1]
  if (found === undefined) throw new Error(`I found nothing like ${pattern} in: ${text}`)
  return found
}
