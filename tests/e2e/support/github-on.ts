import { expect } from 'vitest'
import { bundled, createProject } from './project.ts'

const RUN = 'out/github/run'

/** Runs the GitHub experiment scripted, and expects it to go as designed, with the same input on both transports. */
export async function runGithubOn(agent, env = {}) {
  const project = createProject({}, { experiments: [bundled('github')] })
  const settings = { TRIALS_N: '1', TRIALS_AGENT: agent, ...env }
  const { exitCode, all } = await project.vitest(['run', '--project', 'github'], settings)
  expect(exitCode, all).toBe(0)
  const { parity } = project.json(`${RUN}/summary.json`)
  expect(parity.length).toBeGreaterThan(0)
  expect(parity.filter(({ status }) => status !== 'identical')).toEqual([])
  expect(project.leftovers()).toEqual([])
  return project.records(RUN)
}
