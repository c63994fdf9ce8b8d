import { sum } from 'd3-array'
import { textBlock } from '../agents/dialects/request.ts'
import type { PlannedArm } from '../core/plan.ts'
import type { ScriptAgent } from '../core/script.ts'
import type { ReadSkill } from '../core/skill.ts'
import { onArms } from '../engine/gates/on-arms.ts'
import { firstRequest, withoutFolder } from '../engine/gates/shown.ts'
import { checkSkills } from '../engine/gates/skills.ts'
import { surveyArm } from '../engine/gates/survey.ts'
import type { Harness } from '../engine/run/run.ts'
import type { Part, Section } from '../report/document.ts'
import { figures, table, words } from '../report/document.ts'
import { UsageError } from '../system/errors.ts'
import { formatCount, plural } from '../system/text/format.ts'
import type { Counter } from './counting.ts'
import type { AgentProfile, Profile } from './profile.ts'

/** Starts the agent with the skills and no server, and loads each. `baseTokens` is its request with neither. */
export async function measureSkills(
  run: Harness,
  arm: PlannedArm & { skills: ReadSkill[] },
  { counter, model, baseTokens }: { counter: Counter; model: string | undefined; baseTokens: number },
): Promise<{ skills: AgentProfile['skills']; notes: string[] }> {
  const shown = new Map<string, string>()
  const play = async (agent: ScriptAgent): Promise<void> => {
    for (const { name, files } of arm.skills) {
      // A shell shows the file as it is.
      const isByShell = arm.agent.supports?.skills === 'by shell'
      shown.set(name, isByShell ? new TextDecoder().decode(files[0]?.content) : await agent.loadSkill(name))
    }
  }
  const { results, problems } = await onArms(run, [{ ...arm, servers: {}, builtIns: [] }], (open) =>
    surveyArm(run, open, { play, model, masks: [], keepsRequests: true }),
  )
  const survey = results[arm.name]
  const request = survey && firstRequest(survey)
  if (!request || survey.fault) throw new UsageError(survey?.fault ?? problems.join('\n'))
  const checked = checkSkills(survey)
  if (checked.problems.length > 0) throw new UsageError(checked.problems.join('\n'))

  const count = (text: string): Promise<number> => counter.blocks([textBlock(withoutFolder(survey, text))])
  const each = []
  for (const { name, description } of arm.skills) {
    const text = shown.get(name)
    if (text === undefined) throw new UsageError(`${arm.name} could not load the skill "${name}".`)
    each.push({ name, listedTokens: await count(`${name}: ${description}`), loadedTokens: await count(text) })
  }
  return { skills: { tokens: (await counter.request(request)) - baseTokens, each }, notes: checked.notes }
}

export function skillLeads({ agents, isEstimate }: Profile): Part[] {
  return agents.flatMap(({ name, version, skills }): Part[] => {
    if (!skills) return []
    const [first, other] = skills.each
    const subject = other ? `${skills.each.length} skills add` : `The skill ${first?.name} adds`
    const loaded = formatCount(sum(skills.each, ({ loadedTokens }) => loadedTokens))
    const text = `${subject} ${isEstimate ? 'about ' : ''}${plural(skills.tokens, 'token')} to every request of ${[name, version].filter(Boolean).join(' ')}, and ${loaded} more once ${other ? 'all are' : 'it is'} loaded.`
    return [{ kind: 'lead', text }]
  })
}

export function skillSection({ agents }: Profile): Section[] {
  const rows = agents.flatMap(({ name: agent, skills }) => {
    if (!skills) return []
    const rest = skills.tokens - sum(skills.each, ({ listedTokens }) => listedTokens)
    const own = { name: "(the agent's words and tool)", listedTokens: rest, loadedTokens: null }
    return [...skills.each, own].map((row) => ({ ...row, agent }))
  })
  const parts = table(rows, [
    words('Skill', ({ name }) => name),
    words('Agent', ({ agent }) => (agents.length > 1 ? agent : '')),
    figures('Every request', ({ listedTokens }) => formatCount(listedTokens)),
    figures('Once loaded', ({ loadedTokens }) => (loadedTokens === null ? '' : formatCount(loadedTokens))),
  ])
  return parts.length === 0 ? [] : [{ title: 'Skills, in tokens', parts }]
}
