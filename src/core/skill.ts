/** A skill, as an agent is given it. */
export interface Skill {
  name: string
  description: string
  /** Its folder, which holds SKILL.md and any side files. */
  dir: string
}

/** A skill as it was read before the run, so that an edit during the run reaches no trial. */
export interface ReadSkill extends Skill {
  /** By path from its folder. SKILL.md is in the form that every client reads. */
  files: { path: string; content: Uint8Array; isProgram: boolean }[]
  /** What Claude Code would act on in daily use, and does not in a trial. */
  ignored: string[]
}

export const SKILL_FILE = 'SKILL.md'
