import { groups } from 'd3-array'
import type { SkillUse } from '../../analysis/skills.ts'
import type { Summary } from '../../analysis/summary.ts'
import { joinWithAnd, sentences } from '../../analysis/wording.ts'
import { formatCount, listSome, plural } from '../../system/text/format.ts'
import type { Finding } from '../document.ts'

/** A skill that was never loaded changes what every verdict on its arm means, so that is a claim. A script's use is none. */
export function skillUse({ skills, scripted }: Summary): { claim: string; findings: Finding[] } {
  const unused = scripted ? [] : skills.filter(({ loaded }) => loaded === 0)
  const claims = groups(unused, ({ arm }) => arm).map(([arm, rows]) => {
    const [noun, tested] = rows.length === 1 ? ['skill', 'its description'] : ['skills', 'their descriptions']
    const names = listSome(rows.map(({ skill }) => skill))
    return `On ${arm} the model never loaded the ${noun} ${names}, so this run tested only ${tested}.`
  })
  const findingOf = ([skill, rows]: [string, SkillUse[]]): Finding => {
    const isUnused = rows.some((row) => unused.includes(row))
    const each = rows.map(({ arm, loaded, trials }) => `${formatCount(loaded)} of ${plural(trials, 'trial')} on ${arm}`)
    return {
      label: `Skill ${skill}`,
      status: scripted ? 'scripted' : isUnused ? 'never loaded' : 'loaded',
      text: sentences(
        `The ${scripted ? 'script' : 'model'} loaded it in ${joinWithAnd(each)}.`,
        scripted && 'A model may not.',
        isUnused && 'Say in its description when to use it.',
      ),
      trials: { arm: rows.map(({ arm }) => arm) },
    }
  }
  return { claim: sentences(...claims), findings: groups(skills, ({ skill }) => skill).map(findingOf) }
}
