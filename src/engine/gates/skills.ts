import { stringsIn } from '../../system/text/json.ts'
import type { Findings } from './gate.ts'
import { fateOf, firstRequest } from './shown.ts'
import type { Survey } from './survey.ts'

/** A client drops a skill that it cannot read without a word, and the arm would then pass for one whose skill does not help. */
export function checkSkills(survey: Survey): Pick<Findings, 'problems' | 'notes'> {
  const { name: arm, agent, skills = [] } = survey.arm
  const request = firstRequest(survey)
  // Claude Code escapes angle brackets.
  const texts = stringsIn([request?.system, request?.messages, request?.tools]).map((text) =>
    text.replaceAll('&lt;', '<').replaceAll('&gt;', '>'),
  )
  const [problems, notes]: [string[], string[]] = [[], []]
  for (const { name, description, ignored } of skills) {
    const subject = `the skill "${name}"${arm === agent.name ? '' : ` of arm "${arm}"`}`
    if (ignored.length > 0) notes.push(`Trials leave ${ignored.join(' and ')} out of ${subject}.`)
    if (!request) {
      notes.push(`${agent.name} plays no scripts, so nothing shows that it tells the model of ${subject}.`)
      continue
    }
    const { kept, loss } = fateOf(description, texts.filter((text) => text.includes(name)).join('\n'))
    if (loss === 'all') {
      problems.push(
        `${agent.name} did not tell the model the name and description of ${subject}.\nLook in its folder for a setting that hides it, or give the arm fewer skills.`,
      )
    } else if (loss === 'cut' || loss === 'middle') {
      notes.push(
        `${agent.name} shows the model ${kept.length} of the ${description.length} characters that describe ${subject}.`,
      )
    }
  }
  return { problems, notes }
}
