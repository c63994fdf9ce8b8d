import { groups } from 'd3-array'
import { VENDORS } from '../../agents/dialects/accounts.ts'
import { nameForModel } from '../../agents/tool-names.ts'
import type { ToolRef } from '../../core/events.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Environment } from '../../system/process/environment.ts'
import { listSome, oneLine } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import { type Surface, toolLabel } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import type { Findings } from './gate.ts'
import { type Breach, findBreaches, type Provider, providerOf } from './provider-rules.ts'
import { findShown, firstRequest } from './shown.ts'
import { type Survey, type Surveys, selectedSurveys } from './survey.ts'

/** A provider's rules, applied to the tools as the agent sent them. `ref` is null for a breach of the whole request. */
export function findRefusals(
  survey: Survey,
  provider: Provider,
  surface: Surface = {},
): (Breach & { ref: ToolRef | null })[] {
  const hidden = new Set(
    Object.entries(surface).flatMap(([server, { denied }]) =>
      denied.map((tool) => nameForModel(survey.arm.agent, { server, tool })),
    ),
  )
  const count = firstRequest(survey)?.tools.filter(({ name }) => !hidden.has(name)).length ?? 0
  const ofTools = findShown(survey).flatMap(({ name: server, tools }) =>
    tools.flatMap(({ listed, shown }) => {
      // A tool that is called from code is only text in a request.
      if (shown?.input_schema === undefined || hidden.has(shown.name)) return []
      const name = shown.name.slice(typeof shown.namespace === 'string' ? `${shown.namespace}__`.length : 0)
      return [
        ...findBreaches(provider, 'name', name),
        ...findBreaches(provider, 'schema', objectIn(shown.input_schema)),
      ].map((breach) => ({ ...breach, ref: { server, tool: listed.name } }))
    }),
  )
  return [...findBreaches(provider, 'count', count).map((breach) => ({ ...breach, ref: null })), ...ofTools]
}

const MOST_LINES = 5

/** Shows that the provider would take each arm's tools, since a scripted model takes anything. Null with nothing to say. */
export function checkProvider(run: Run, surveys: Surveys, surfaces: Record<string, Surface>): Findings | null {
  const found = selectedSurveys(run, surveys).flatMap((survey) => {
    const { name: arm, agent, model } = survey.arm
    const provider = providerOf(agent, model === SCRIPTED ? undefined : model)
    if (!provider) return []
    const binds = model === SCRIPTED || !hasOwnEndpoint(provider, run.env)
    return groups(findRefusals(survey, provider, surfaces[arm]), ({ message }) => message).map(([message, same]) => {
      const tools = same.flatMap(({ ref }) => (ref ? toolLabel(ref, run.experiment.name) : []))
      return {
        fails: binds && same.some(({ level }) => level === 'error'),
        line: oneLine(`On arm "${arm}", ${tools.length > 0 ? `${listSome(tools)}: ` : ''}${message}`),
      }
    })
  })
  if (found.length === 0) return null
  const linesOf = (fails: boolean): string[] => {
    const lines = found.flatMap((one) => (one.fails === fails ? one.line : []))
    const rest = lines.length - MOST_LINES
    return [...lines.slice(0, MOST_LINES), ...(rest > 0 ? [`And ${rest} more, which "profile --all" lists.`] : [])]
  }
  const problems = linesOf(true)
  const waysOn = 'Change the server, or leave tools out with its excludeTools.'
  return { problems: problems.length > 0 ? [...problems, waysOn] : [], notes: linesOf(false), details: {} }
}

/** Another endpoint may speak a provider's API and have rules of its own. */
function hasOwnEndpoint(provider: Provider, env: Environment): boolean {
  return [VENDORS[provider], VENDORS.compatible].some(({ urlVariable }) => env[urlVariable]?.trim())
}
