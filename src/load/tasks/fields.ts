import { isObject, objectIn, parseJson } from '../../system/text/json.ts'
import { suggest } from '../../system/text/suggest.ts'
import type { Problem } from '../problems.ts'
import { Literal } from './format.ts'

// From what people write to a task's own fields and types.

const FIELDS = [
  'id',
  'tier',
  'prompt',
  'answer',
  'contains',
  'lacks',
  'matches',
  'rubric',
  'good',
  'bad',
  'before',
  'calls',
  'commands',
  'followUps',
  'anyOrder',
  'after',
  'never',
  'maxCalls',
  'elicit',
  'version',
  'applicableArms',
  'applicableChoices',
] as const

/** Inspect's names and mcp-builder's. `notes` are for people. */
const ALIASES = {
  input: 'prompt',
  question: 'prompt',
  target: 'target',
  metadata: 'notes',
  notes: 'notes',
  note: 'notes',
} as const

type Field = (typeof FIELDS)[number] | (typeof ALIASES)[keyof typeof ALIASES]

const BY_SPELLING = new Map<string, Field>([
  ...FIELDS.map((name): [string, Field] => [name.toLowerCase(), name]),
  ...Object.entries(ALIASES),
])

/** In any letter case, with or without spaces and underscores. */
export function fieldNamed(name: string): Field | undefined {
  return BY_SPELLING.get(name.toLowerCase().replace(/[\s_-]/g, ''))
}

/** `spellings` has the file's own name for each field. What has no fit type is left as it is, for the schema to name. */
export function readFields(row: Record<string, unknown>): {
  fields: Record<string, unknown>
  spellings: Record<string, string>
  problems: Problem[]
} {
  const [fields, spellings]: [Record<string, unknown>, Record<string, string>] = [{}, {}]
  const problems: Problem[] = []
  for (const [name, value] of Object.entries(row)) {
    const field = fieldNamed(name)
    const refuse = (message: string): void => void problems.push({ path: [name], message })
    if (field === undefined)
      refuse(`"${name}" is not a field of a task.${suggest(name, FIELDS)} Known: ${FIELDS.join(', ')}, notes.`)
    else if (field === 'notes') continue
    else if (value === null)
      refuse(`"${name}" has no value. Give it one, in quotes if it is "null" or begins with #, or remove it.`)
    else {
      const [own, read] = field === 'target' ? ['contains', readTarget(value)] : [field, READERS[field](value)]
      if (own in fields) refuse(`"${name}" and "${spellings[own]}" mean the same. Remove one.`)
      Object.assign(fields, { [own]: read })
      spellings[own] = name
    }
  }
  return { fields, spellings, problems }
}

export const asText = (value: unknown): unknown => (value instanceof Literal ? value.text : value)
const asTexts = (value: unknown): unknown => [value].flat().map(asText)
const asTextOrList = (value: unknown): unknown => (Array.isArray(value) ? value.map(asTextOrList) : asText(value))
const asNumber = (value: unknown): unknown =>
  /^\d+(\.0*)?$/.test(String(asText(value))) ? Number(asText(value)) : asText(value)

/** A number stays text when reading it as one would change it, as with `007`, the commit `1234e56` or an id of 19 digits. */
export function asJson(value: unknown): unknown {
  if (value instanceof Literal) {
    const wouldChange =
      /^(-?0\d|(?=\w{7})\d+e\d+$)/.test(value.text) ||
      (/^-?\d+$/.test(value.text) && !Number.isSafeInteger(value.value))
    return wouldChange ? value.text : value.value
  }
  if (Array.isArray(value)) return value.map(asJson)
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, asJson(inner)])) : value
}

function asCall(value: unknown): unknown {
  if (typeof value === 'string') return { tool: value }
  if (!isObject(value) || value instanceof Literal) return asJson(value)
  return asJson({ ...value, ...('returns' in value && { returns: asText(value.returns) }) })
}

const asCalls = (value: unknown): unknown => [value].flat().map(asCall)

/** A list whose items may be written as their `main` field alone. That and the `others` are text as it is written. */
function asListOf(main: string, others: string[]): (value: unknown) => unknown {
  const read = (item: unknown): unknown => {
    if (!isObject(item) || item instanceof Literal) return { [main]: asText(item) }
    const texts = [main, ...others].filter((key) => key in item).map((key) => [key, asText(item[key])])
    return asJson({ ...item, ...Object.fromEntries(texts) })
  }
  return (value) => [value].flat().map(read)
}

/** Inspect's input may be a conversation, in parts. What the model said, or a picture, cannot be in a prompt. */
function asPrompt(value: unknown): unknown {
  const textsOf = (message: unknown): unknown[] => {
    const { role, content } = objectIn(message)
    if (role !== 'user' && role !== 'system') return [undefined]
    return [content].flat().map((part) => (objectIn(part).type === 'text' ? objectIn(part).text : part))
  }
  const parts = Array.isArray(value) ? value.flatMap(textsOf).map(asText) : [undefined]
  const text = parts.every((part) => typeof part === 'string') ? parts.join('\n\n') : asText(value)
  return typeof text === 'string' ? text.trim() : text
}

const READERS: Record<(typeof FIELDS)[number], (value: unknown) => unknown> = {
  ...{ id: asText, answer: asText, matches: asText, tier: asNumber, maxCalls: asNumber, good: asTexts, bad: asTexts },
  prompt: asPrompt,
  elicit: asJson,
  version: asText,
  applicableArms: asTexts,
  applicableChoices: (value) =>
    Object.fromEntries(Object.entries(Object(value)).map(([name, values]) => [name, asTexts(values)])),
  contains: asTextOrList,
  lacks: asTextOrList,
  anyOrder: (value) => parseJson(String(asText(value)).toLowerCase()) ?? value,
  rubric: (value) =>
    isObject(value) && !(value instanceof Literal)
      ? Object.fromEntries(
          Object.entries(value).map(([key, inner]) => [key, key === 'text' ? asText(inner) : asTexts(inner)]),
        )
      : asText(value),
  before: asCalls,
  calls: asCalls,
  after: asCalls,
  commands: asListOf('run', ['returns']),
  followUps: asListOf('say', ['when']),
  never: (value) => (typeof value === 'string' ? value.split(/[\s,;|]+/).filter(Boolean) : asTexts(value)),
}

/** Inspect's usual scorers look for the target in the answer. Of a list, any one will do. */
function readTarget(value: unknown): unknown {
  const targets = [value].flat().map(asText)
  return targets.length === 1 ? targets[0] : [targets]
}
