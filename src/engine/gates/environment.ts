import { SCRIPTED_KEY } from '../../agents/scripted/scripted.ts'
import { stringsIn } from '../../system/text/json.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import { placeOf } from './catalogs.ts'
import type { Findings } from './gate.ts'
import type { Surveys } from './survey.ts'
import { selectedSurveys } from './survey.ts'

/** Shows that no server gets the parent's environment, a controller secret or the model's key. */
export function checkEnvironment(run: Run, surveys: Surveys): Findings {
  const { name } = run.experiment
  const served = selectedSurveys(run, surveys).filter(({ arm }) => arm.hasServer)
  const found = served.flatMap(({ arm, servers, canaries }) =>
    servers.map(({ name: server, given, endpoint }) => {
      const texts = stringsIn([given, endpoint])
      const keys = Object.entries({ ...canaries, "the model's key": SCRIPTED_KEY })
      const seenKeys = keys.filter(([, value]) => texts.some((text) => text.includes(value))).map(([key]) => key)
      return {
        place: placeOf(arm.name, server, name),
        label: serverLabel(arm.name, server, name),
        isUnseen: endpoint.transport === 'stdio' && given === null,
        variables: Object.keys(given?.env ?? {})
          .filter((variable) => given?.env[variable])
          .sort(),
        leaked: [...run.secrets.withheldIn(texts), ...seenKeys],
      }
    }),
  )
  const problems = found.flatMap(({ label, leaked, isUnseen }) => {
    if (isUnseen) return `The agent did not start the command that it was given for the ${label}.`
    if (leaked.length === 0) return []
    return `The ${label} can see ${leaked.join(', ')}.\nGive it only the variables and headers that it needs, each by name.`
  })
  const details = {
    planted: Object.keys(Object.assign({}, run.secrets.canaries, ...served.map(({ canaries }) => canaries))),
    arms: Object.fromEntries(found.map(({ place, variables, leaked }) => [place, { variables, leaked }])),
  }
  return { problems, notes: run.secrets.notes, details }
}
