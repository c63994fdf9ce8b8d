import { groups } from 'd3-array'
import type { ExpectedCall } from '../../core/expected.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { writes } from '../../core/writes.ts'
import { objectIn } from '../../system/text/json.ts'
import { suggest } from '../../system/text/suggest.ts'
import { toolsIn } from '../../tools/mcp/catalog.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import { lenderOf } from '../trial/borrowed.ts'
import { askForConsent } from '../trial/consent.ts'
import { serverFor } from '../trial/steps.ts'
import { placeOf } from './catalogs.ts'
import type { Findings } from './gate.ts'
import type { Survey, Surveys } from './survey.ts'
import { selectedSurveys } from './survey.ts'

/** All that a server listed: also what the arm hides, and as it was before any hook. */
export function listedBy({ session }: Survey, server: string): ListedTool[] {
  const pages = session.witnessed.exchanges.filter(
    ({ request, method }) => request.server === server && method === 'tools/list',
  )
  const tools = pages.flatMap(({ response }) =>
    [response?.changedTo, response?.message].flatMap((page) => toolsIn(objectIn(page?.result))),
  )
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()]
}

/** The calls that the run is known to make on an arm by itself: in a script, in a replay, and around the agent's work. */
export function foreseenCalls({ trials }: Pick<Run, 'trials'>, arm: string): ExpectedCall[] {
  const own = trials.filter((trial) => trial.arm.name === arm)
  const tasks = [...new Set(own.map(({ task }) => task))]
  const recorded = own.flatMap(({ recorded }) => recorded?.replies.flatMap(({ calls }) => calls) ?? [])
  return [
    ...tasks.flatMap(({ before = [], calls = [], after = [] }) => [
      ...before,
      ...(recorded.length > 0 ? [] : calls),
      ...after,
    ]),
    ...recorded.flatMap(({ server, tool, input }) => (server === null ? [] : { server, tool, input })),
  ]
}

/** Shows that nothing is going to write to a real server without the user's consent. Null when no server is in doubt. */
export function checkWrites(run: Run, surveys: Surveys, surfaces: Record<string, Surface>): Findings | null {
  const { experiment, dir } = run
  const guarded = selectedSurveys(run, surveys).flatMap((survey) =>
    survey.servers.flatMap(({ name, guarded: reality }) => {
      if (!reality) return []
      const { arm } = survey
      const listed = listedBy(survey, name)
      const calls = [...foreseenCalls(run, arm.name), ...(experiment.authCheck ? [experiment.authCheck] : [])]
      const called = calls.flatMap((call) => {
        const known = listed.find((tool) => tool.name === call.tool)
        return ('server' in call && call.server !== name && call.server !== undefined) ||
          !(known || 'addedLater' in call)
          ? []
          : (known ?? { name: call.tool })
      })
      const offered =
        arm.model === SCRIPTED ? [] : listed.filter((tool) => surfaces[arm.name]?.[name]?.allowed.includes(tool.name))
      const tools = [...new Set([...called, ...offered].filter(writes).map((tool) => tool.name))]
      return {
        place: placeOf(arm.name, name, experiment.name),
        label: serverLabel(arm.name, name, experiment.name),
        server: arm.servers[name],
        reality,
        tools,
      }
    }),
  )
  if (guarded.length === 0) return null
  // Variants of one server need one line.
  const refused = groups(
    guarded.filter(({ tools }) => tools.length > 0),
    ({ server }) => server,
  )
  return {
    problems: refused.flatMap(([, same]) => {
      const [first] = same
      return first
        ? askForConsent(first.label, first.reality, [...new Set(same.flatMap(({ tools }) => tools))], dir)
        : []
    }),
    notes: [],
    details: Object.fromEntries(guarded.map(({ place, reality, tools }) => [place, { why: reality.why, tools }])),
  }
}

/** The tools in `before` and `after` that no server of an arm has. */
export function findUnknownSteps(
  { trials, arms }: Pick<Run, 'trials' | 'arms'>,
  surfaces: Record<string, Surface>,
): string[] {
  const problems = trials.flatMap(({ arm, task: { id, before = [], after = [], places = {} } }) => {
    return [...before, ...after].flatMap((step) => {
      const { name } = lenderOf(step, arm, arms) ?? arm
      const [surface, { tool }] = [surfaces[name], step]
      if (!surface || serverFor(step, surface) !== undefined) return []
      const known = Object.values(surface).flatMap(({ listed = [] }) => listed.map((one) => one.name))
      return `${places[tool] ?? `Task "${id}"`}: No server of arm "${name}" has a tool named ${tool}.${suggest(tool, known)}${arms.some(({ shell }) => shell) ? ' For a command, write { run: … }.' : ''}`
    })
  })
  return [...new Set(problems)]
}
