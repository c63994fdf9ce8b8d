import { resolve } from 'node:path'
import { z } from 'zod'

const pluginSchema = z.object({ name: z.literal('vitest-trials'), api: z.object({ file: z.string() }) })

const projectSchema = z.object({
  root: z.string().optional(),
  plugins: z.array(z.unknown()).default([]),
  test: z.object({ projects: z.array(z.unknown()).default([]) }).optional(),
})

/** The experiments that a Vitest config lists, in any of its projects. */
export async function findPlugins(config: unknown, dir: string): Promise<{ file: string; root: string }[]> {
  const project = projectSchema.safeParse(await config).data
  if (!project) return []
  const root = resolve(dir, project.root ?? '.')
  const own = project.plugins.flat(4).flatMap((plugin) => pluginSchema.safeParse(plugin).data?.api.file ?? [])
  const nested = await Promise.all((project.test?.projects ?? []).map((child) => findPlugins(child, root)))
  return [...own.map((file) => ({ file, root })), ...nested.flat()]
}
