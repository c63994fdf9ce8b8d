import { BUILT_INS } from '../../core/agent.ts'
import { SHELL } from '../../core/shell.ts'
import { listSome } from '../../system/text/format.ts'
import { suggest } from '../../system/text/suggest.ts'
import type { Run } from '../run/run.ts'
import type { Catalogs } from './catalogs.ts'

/** The tools that the selected tasks name and no server has. In `never`, such a name would be a check that cannot fail. */
export function findUnknownTools({ trials }: Pick<Run, 'trials'>, catalogs: Catalogs): string[] {
  const listed = Object.values(catalogs).flatMap(({ tools }) => tools.map(({ name }) => name))
  // Where there are only shells, `calls` are neither played nor checked.
  if (listed.every((name) => name === SHELL)) return []
  const known = new Set([...listed, ...BUILT_INS])
  const problems = [...new Set(trials.map(({ task }) => task))].flatMap(
    ({ id, calls = [], never = [], places = {}, plant }) =>
      [
        ...calls.flatMap(({ tool, addedLater }) => (addedLater ? [] : tool)),
        ...never,
        ...(plant?.tool ? [plant.tool] : []),
      ]
        .filter((tool) => !known.has(tool))
        .map(
          (tool) =>
            `${places[tool] ?? `Task "${plant?.task ?? id}"`}: No server has a tool named ${tool}.${suggest(tool, listed) || ` They have: ${listSome([...new Set(listed)], 30)}`}`,
        ),
  )
  return [...new Set(problems)]
}
