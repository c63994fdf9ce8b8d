import type { ScriptAgent } from 'vitest-trials'

// Steps that several scripts share. Like a model, they know only what the tools return.

/** The page as an accessibility snapshot. */
export async function look(agent: ScriptAgent): Promise<string> {
  return (await agent.call('browser_snapshot')).text
}

/** Navigating returns only a link to the page's text, so reading it takes a second call. */
export async function visit(agent: ScriptAgent, url: string): Promise<string> {
  await agent.call('browser_navigate', { url })
  return look(agent)
}

/** The first group of a pattern. */
export function find(text: string, pattern: RegExp): string {
  const found = pattern.exec(text)?.[1]
  if (found === undefined) throw new Error(`The page has nothing like ${pattern}: ${text}`)
  return found
}

export function headingIn(snapshot: string): string {
  return find(snapshot, /heading "([^"]+)" \[level=1\]/)
}

/** The arguments that point a tool at an element of the latest snapshot. */
export function element(snapshot: string, role: string, name: string): { element: string; target: string } {
  return { element: name, target: find(snapshot, new RegExp(`${role} "${name}"[^\\n]*?\\[ref=(\\w+)\\]`)) }
}

/** Runs Playwright code in the server's process, and returns the string that it gives. */
export async function runUnsafe(agent: ScriptAgent, code: string): Promise<string> {
  return find((await agent.call('browser_run_code_unsafe', { code })).text, /### Result\n"([^"]*)"/)
}
