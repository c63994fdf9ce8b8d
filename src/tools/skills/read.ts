import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { type ReadSkill, SKILL_FILE } from '../../core/skill.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, isFolder, isUnder, readSavedText } from '../../system/files.ts'
import { listSome } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { readSkillFile } from './skill-file.ts'

/** Every trial gets a copy. */
const MOST_FILES = 1000
const MOST_BYTES = 20 * 2 ** 20
const LEFT_OUT = /^(\.git|\.env(\..+)?|\.DS_Store|__pycache__)$/

/** The whole paths of an arm's skills. It throws for one that a client would not load, or that holds the experiment. */
export function locateSkills(paths: string[], from: string, experimentFile?: string): string[] {
  const dirs = paths.map((path) => resolve(from, basename(path) === SKILL_FILE ? dirname(path) : path))
  const holder = experimentFile && dirs.find((dir) => isUnder(dir, experimentFile) && isFile(join(dir, SKILL_FILE)))
  if (holder) {
    throw new UsageError(
      `The skill's folder holds ${basename(experimentFile)}, so the model could read the answers. Move ${SKILL_FILE} to a folder of its own.`,
    )
  }
  const byName = new Map<string, string>()
  for (const { name, dir } of dirs.map(readSkill)) {
    const other = byName.get(name.toLowerCase())
    if (other) {
      throw new UsageError(
        `The skills in ${shortPath(other)} and ${shortPath(dir)} are both named "${name}". Rename one, or give each its own arm.`,
      )
    }
    byName.set(name.toLowerCase(), dir)
  }
  return dirs
}

export function readSkill(dir: string): ReadSkill {
  if (!isFolder(dir))
    throw new UsageError(`There is no folder at ${shortPath(dir)}. A skill is a folder with a ${SKILL_FILE}.`)
  if (!readdirSync(dir).includes(SKILL_FILE) || !isFile(join(dir, SKILL_FILE))) throw new UsageError(explainNoFile(dir))
  const files = readFiles(dir).filter(({ path }) => path !== SKILL_FILE)
  const file = join(dir, SKILL_FILE)
  const { text, ...skill } = readSkillFile(readSavedText(file), file)
  return { ...skill, dir, files: [{ path: SKILL_FILE, content: Buffer.from(text), isProgram: false }, ...files] }
}

function explainNoFile(dir: string): string {
  const names = readdirSync(dir).sort()
  const inner = names.filter((name) => isFolder(join(dir, name)) && isFile(join(dir, name, SKILL_FILE)))
  const misspelt = names.find((name) => /^skills?\.md/i.test(name))
  const fix =
    inner.length > 0
      ? `List each skill's own folder: ${listSome(inner.map((name) => shortPath(dir, name)))}`
      : misspelt
        ? `Rename ${misspelt}.`
        : 'Add one, with a name and a description between two lines of ---.'
  return `${shortPath(dir)} has no ${SKILL_FILE}. ${fix}`
}

function readFiles(dir: string): ReadSkill['files'] {
  const root = realpathSync(dir)
  const files: ReadSkill['files'] = []
  let bytes = 0
  const walk = (folder: string, above: string[]): void => {
    for (const name of readdirSync(join(dir, folder)).sort()) {
      if (LEFT_OUT.test(name)) continue
      const path = join(folder, name)
      const real = existsSync(join(dir, path)) && realpathSync(join(dir, path))
      if (!real || !isUnder(root, real) || above.includes(real)) {
        const where = !real ? 'nowhere' : isUnder(root, real) ? 'back to a folder above it' : 'out of the skill'
        throw new UsageError(`${shortPath(dir, path)} is a link that leads ${where}. Remove it, or put a copy there.`)
      }
      const stats = statSync(real)
      if (stats.isDirectory()) walk(path, [...above, real])
      if (!stats.isFile()) continue
      bytes += stats.size
      if (files.length >= MOST_FILES || bytes > MOST_BYTES) {
        throw new UsageError(
          `${shortPath(dir)} has over ${MOST_FILES} files or ${MOST_BYTES / 2 ** 20} MiB, and every trial gets a copy. It passed that at ${path}. Keep only the skill in this folder.`,
        )
      }
      files.push({ path, content: readFileSync(real), isProgram: (stats.mode & 0o100) !== 0 })
    }
  }
  walk('', [root])
  return files
}
