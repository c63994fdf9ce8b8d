import { basename, dirname } from 'node:path'
import type { ReadSkill } from '../../core/skill.ts'
import { UsageError } from '../../system/errors.ts'
import { library } from '../../system/libraries.ts'
import { objectIn } from '../../system/text/json.ts'
import { shortPath } from '../../system/text/short-path.ts'

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)/s
const LONGEST_NAME = 64
/** Claude Code acts on these. They would widen a trial's tools, run commands outside any sandbox, or ask another model. */
const IGNORED = ['allowed-tools', 'disallowed-tools', 'hooks', 'model', 'effort', 'context', 'agent', 'paths', 'shell']

/** Reads a SKILL.md as people save it, and gives it back in the form that every client reads alike. */
export function readSkillFile(saved: string, file: string): Omit<ReadSkill, 'dir' | 'files'> & { text: string } {
  const refuse = (problem: string): UsageError => new UsageError(`${shortPath(file)} ${problem}`)
  const whole = saved.replace(/\r\n?/g, '\n')
  const [head = '', yaml = ''] = FRONT_MATTER.exec(whole) ?? []
  const fields = readFields(yaml)
  const textOf = (field: string): string =>
    typeof fields[field] === 'string' ? fields[field].replace(/\s+/g, ' ').trim() : ''

  const description = textOf('description')
  if (description === '') {
    throw refuse(
      'has no description, and a model chooses a skill by that. Begin the file with:\n---\nname: git\ndescription: What it is for, and when to use it.\n---',
    )
  }
  if (/^(true|yes)$/i.test(textOf('disable-model-invocation'))) {
    throw refuse('sets disable-model-invocation, so no model could load it. Remove that line.')
  }
  const name = (textOf('name') || basename(dirname(file))).replace(/[^\w-]+/g, '-').replace(/^-+|-+$/g, '')
  if (name === '' || name.length > LONGEST_NAME) {
    throw refuse(`needs a name of at most ${LONGEST_NAME} letters, digits and hyphens, such as "name: git".`)
  }
  const body = whole.slice(head.length)
  if (body.trim() === '') throw refuse('has no instructions. Write them below the second line of ---.')

  const kept = { name, description, when_to_use: textOf('when_to_use') || undefined }
  const text = `---\n${library('yaml').stringify(kept, { lineWidth: 0 })}---\n${body}`
  const ignored = IGNORED.filter((field) => field in fields)
  return {
    name,
    description,
    text,
    ignored: /(^|\s)!`|^```!/m.test(body) ? [...ignored, 'the output of !`commands`'] : ignored,
  }
}

/** Clients take `description: Use when: …`, which is not valid YAML, line by line. */
function readFields(yaml: string): Record<string, unknown> {
  const document = library('yaml').parseDocument(yaml, { schema: 'failsafe' })
  if (document.errors.length === 0) return objectIn(document.toJS())
  const lines = [...yaml.matchAll(/^([\w-]+):[ \t]*(?:[>|][+-]?$)?(.*(?:\n[ \t]+.*)*)/gm)]
  return Object.fromEntries(
    lines.map(([, field, value = '']) => [field, value.trim().replace(/^(["'])(.*)\1$/s, '$2')]),
  )
}
