import type { CallEvent } from '../../core/events.ts'
import { SHELL } from '../../core/shell.ts'
import type { Skill } from '../../core/skill.ts'
import { stringsIn } from '../../system/text/json.ts'

// A model may read a skill as a file, with a shell or a built-in tool. On Codex that is the only way.

const OF_A_SKILL = /\.agents\/skills|SKILL\.md/
/** How a trial's SKILL.md begins, with or without line numbers. */
const FRONT_MATTER = /\bname: "?([\w-]+)"?\s+(?:\d+\W+)?description: /g
const READS = /^\s*(cat|cd|find|grep|head|ls|nl|rg|sed|tail|wc)\s/

/** The skills whose instructions a call brought the model. */
export function loadedBy({
  skill,
  input,
  result,
}: Pick<CallEvent, 'skill' | 'input'> & { result: { text: string; isError: boolean } | null }): string[] {
  if (!result) return []
  if (skill !== undefined) return result.isError ? [] : [skill]
  if (!stringsIn(input).some((text) => OF_A_SKILL.test(text))) return []
  return [...result.text.matchAll(FRONT_MATTER)].map(([, name = '']) => name)
}

/** Whether a call brought the model this skill, also by a command that does not name the skill's file. */
export function loads(call: Parameters<typeof loadedBy>[0], { name, description }: Omit<Skill, 'dir'>): boolean {
  // YAML may quote, escape or fold a description, and a tool may number its lines.
  const lettersOf = (text: string): string => text.replace(/\\n|\P{L}/gu, '')
  const text = call.result?.text ?? ''
  const isNamed = [...text.matchAll(FRONT_MATTER)].some(([, found]) => found === name)
  return loadedBy(call).includes(name) || (isNamed && lettersOf(text).includes(lettersOf(description)))
}

/** Whether a shell's command does nothing but read the files of skills. Other agents do that with tools of their own. */
export function onlyReadsSkills({ server, input: { command } }: Pick<CallEvent, 'server' | 'input'>): boolean {
  if (server !== SHELL || typeof command !== 'string' || !command.includes('.agents/skills')) return false
  return command
    .trim()
    .split(/&&|\|\||[;\n]/)
    .every((part) => OF_A_SKILL.test(part) && part.split('|').every((one) => READS.test(`${one} `)))
}
