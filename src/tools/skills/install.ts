import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { ReadSkill, Skill } from '../../core/skill.ts'
import { UsageError } from '../../system/errors.ts'
import { skillsDirOf, type Workspace } from '../../system/process/workspace.ts'

/** Gives a workspace its own copy of each skill. */
export function installSkills(skills: ReadSkill[], workspace: Workspace): Skill[] {
  const stray =
    skills.length > 0 && ['.agents/skills', '.codex/skills'].find((dir) => existsSync(join(workspace.workDir, dir)))
  if (stray) {
    throw new UsageError(
      `The work folder holds ${stray}, which some agents would load beside the arm's skills. Remove it from the trial's files.`,
    )
  }
  return skills.map(({ name, description, files }) => {
    const dir = join(skillsDirOf(workspace), name)
    for (const { path, content, isProgram } of files) {
      mkdirSync(dirname(join(dir, path)), { recursive: true })
      writeFileSync(join(dir, path), content, { mode: isProgram ? 0o755 : 0o644 })
    }
    return { name, description, dir }
  })
}
