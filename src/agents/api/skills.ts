import { z } from 'zod'
import { SKILL_FILE, type Skill } from '../../core/skill.ts'
import { readWithin } from './files.ts'
import { type LoopTool, ownTool, refusal, SKILL } from './tool.ts'

export function listSkills(skills: Skill[]): string {
  const lines = skills.map(({ name, description }) => `- ${name}: ${description}`)
  return [`When one of these skills fits the request, first read it with the tool ${SKILL}.`, ...lines].join('\n')
}

export function skillTool(skills: Skill[]): LoopTool {
  const shape = {
    skill: z.enum(skills.map(({ name }) => name)),
    file: z.string().optional().describe('A file that the skill names. Leave it out for the instructions'),
  }
  return ownTool(SKILL, "Reads a skill's instructions, or one of its other files.", shape, ({ skill, file }) => {
    const dir = skills.find(({ name }) => name === skill)?.dir
    if (dir === undefined) return refusal(`There is no skill named ${skill}.`)
    return file ? readWithin(dir, file) : `The skill's folder is ${dir}.\n\n${readWithin(dir, SKILL_FILE)}`
  })
}
