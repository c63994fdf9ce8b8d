import { nameForModel } from '../../agents/tool-names.ts'
import { listSome } from '../../system/text/format.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import { runsOn, selectTasks } from '../run/matrix.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { checkTools } from '../trial/tools.ts'
import { findGiveaways } from './blindness.ts'
import type { Findings } from './gate.ts'
import { describeLoading } from './loading.ts'
import { onArms } from './on-arms.ts'
import { checkSkills } from './skills.ts'
import type { Surveys } from './survey.ts'
import { dryRun, selectedSurveys } from './survey.ts'

const onArm = (name: string, fault: string): string => (fault.includes(`"${name}"`) ? fault : `Arm "${name}": ${fault}`)

/** Shows that each agent starts and asks for its servers' tools. No other gate can be judged without that. */
export function checkStarts({ results }: Surveys): Findings {
  const problems = Object.values(results).flatMap(({ arm, fault }) => (fault === null ? [] : onArm(arm.name, fault)))
  return { problems, notes: [], details: {} }
}

/** Shows that the real agent has exactly the expected tools on each arm, and says what it does to those that it is given. */
export async function checkArms(
  run: Run,
  surveys: Surveys,
  surfaces: Record<string, Surface>,
): Promise<Findings & { versions: Record<string, string> }> {
  const arms = selectedArms(run)
  // The survey hid nothing, so it stands only for the arms from which nothing is to be hidden.
  const hiding = arms.filter(({ name }) => Object.values(surfaces[name] ?? {}).some(({ denied }) => denied.length > 0))
  const again = await onArms(run, hiding, (open) => dryRun(run, { ...open, surface: surfaces[open.arm.name] ?? {} }))

  const found = selectedSurveys(run, surveys).map(({ arm, session }) => {
    const surface = surfaces[arm.name] ?? {}
    const second = again.results[arm.name]
    const { start } = (second ?? session).witnessed
    const labels = (kind: 'allowed' | 'denied'): string[] =>
      Object.entries(surface).flatMap(([server, tools]) =>
        tools[kind].map((tool) => toolLabel({ server, tool }, run.experiment.name)),
      )
    const fault = second ? second.cutShort?.reason : start?.tools && checkTools(start.tools, arm, surface)
    const details = {
      agent: arm.agent.name,
      version: start?.version ?? null,
      loaded: start?.tools?.map((tool) => nameForModel(arm.agent, tool)) ?? null,
      allowed: labels('allowed'),
      denied: labels('denied'),
      fault: fault ? onArm(arm.name, fault) : null,
    }
    return [arm.name, details] as const
  })
  const skills = selectedSurveys(run, surveys).map(checkSkills)
  return {
    problems: [
      ...again.problems,
      ...found.flatMap(([, { fault }]) => fault ?? []),
      ...skills.flatMap(({ problems }) => problems),
    ],
    notes: [
      ...selectedSurveys(run, surveys).flatMap((survey) => describeLoading(survey, run.experiment.name)),
      ...skills.flatMap(({ notes }) => notes),
      ...findGiveaways(run, arms),
      ...findUnplayed(run),
    ],
    details: Object.fromEntries(found),
    versions: Object.fromEntries(found.flatMap(([, { agent, version }]) => (version ? [[agent, version]] : []))),
  }
}

/** A script plays `calls` on a server and `commands` on a shell, so a task may have nothing for an arm. */
function findUnplayed(run: Run): string[] {
  const tasks = selectTasks(run.experiment, run.settings).filter(({ plant }) => !plant)
  const arms = run.arms.filter(({ name }) => run.settings.arms.includes(name))
  return arms.flatMap((arm) => {
    const ids = tasks
      .filter((task) => task.applicableArms?.includes(arm.name) !== false && !runsOn(task, arm, run.settings))
      .map(({ id }) => id)
    const want = arm.shell ? '"commands" to play' : arm.hasServer ? '"calls" to play' : 'a server to call'
    return ids.length > 0 ? `Left out on ${arm.name}, for want of ${want}: ${listSome(ids)}.` : []
  })
}
