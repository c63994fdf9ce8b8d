import type { TestProject } from 'vitest/node'

const SOURCE = /^(?!.*\/node_modules\/).*\.[cm]?ts(\?|$)/

/**
 * Compiles a module and the TypeScript files that it imports. The worker would ask for them one at a time, and wait for
 * each. A file that does not compile is left for the worker to report.
 */
export async function precompile(project: TestProject, url: string, seen = new Set<string>()): Promise<void> {
  if (seen.has(url)) return
  seen.add(url)
  const compiled = await project.vite.environments.ssr?.transformRequest(url).catch(() => null)
  const sources = compiled?.deps?.filter((dep) => SOURCE.test(dep)) ?? []
  await Promise.all(sources.map((source) => precompile(project, source, seen)))
}
