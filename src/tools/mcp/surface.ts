/** By server, the tools that an arm's agent gets and those that the tap hides, by the servers' own names. */
export type Surface = Record<string, { allowed: string[]; denied: string[] }>

/** How messages and evidence name a tool. An arm's one `server` has the experiment's name, which says nothing. */
export function toolLabel({ server, tool }: { server: string | null; tool: string }, experimentName: string): string {
  return server === null || server === experimentName ? tool : `${server}/${tool}`
}

/** How messages name a server, after "the". */
export function serverLabel(armName: string, server: string, experimentName: string): string {
  return `server ${server === experimentName ? '' : `"${server}" `}of arm "${armName}"`
}
