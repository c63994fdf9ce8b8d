import { isDeepStrictEqual } from 'node:util'
import type { Agent } from '../core/agent.ts'
import type { ModelTool } from '../core/model-request.ts'
import type { ListedTool } from '../core/tap-hooks.ts'
import { fateOf, type ShownServer } from '../engine/gates/shown.ts'
import { formatCount, listSome } from '../system/text/format.ts'
import { objectIn } from '../system/text/json.ts'
import { holdsText } from '../system/text/match.ts'
import type { Keyword } from '../tools/mcp/schema-keywords.ts'
import { compareKeywords, HOLD_SCHEMAS, keywordsOf } from '../tools/mcp/schema-keywords.ts'
import type { Loss } from './profile.ts'

/** What the model does not get as it was written. Each is found by comparing the two; the agent is asked only why. */
export function findLosses(
  { name: server, tools, instructions, shownInstructions }: ShownServer,
  agent: Agent,
): Loss[] {
  const inRequest = compareText(instructions, shownInstructions ?? '')
  const isRepeated = tools.some(({ shown }) => shown?.description?.includes(instructions.trim()))
  const ofInstructions = inRequest && inRequest + (isRepeated ? ', and stand whole in each tool that is looked up' : '')
  return [
    ...(ofInstructions ? [{ tool: null, message: `The instructions are ${ofInstructions}.` }] : []),
    ...tools.flatMap(({ listed, shown }) => {
      const caveat = agent.caveat?.({ server, tool: listed })
      const messages = shown
        ? [caveat && `It cannot be called with no person at hand: ${caveat}.`, ...compareTool(listed, shown)]
        : [`It is dropped, so the model never sees it${caveat ? `: ${caveat}` : ''}.`]
      return messages.flatMap((message) => (message ? { tool: listed.name, message } : []))
    }),
  ]
}

/** The end of a sentence about `written`; null when all of it is in `shown`. */
function compareText(written: string, shown: string): string | null {
  const { kept, loss } = fateOf(written, shown)
  const place = `${formatCount(kept.length)} of ${formatCount(written.trim().length)}`
  return {
    none: null,
    normalised: 'normalised: invisible characters are dropped, and variant forms replaced',
    cut: `cut at ${place} characters`,
    middle: `changed or shortened after character ${place}`,
    all: 'left out or reworded',
  }[loss]
}

function compareTool(listed: ListedTool, shown: ModelTool): (string | false | null)[] {
  const { name, description = '', input_schema: schema, ...others } = shown
  const ofDescription = compareText(String(listed.description ?? ''), description)
  const written = statementsOf(listed.inputSchema)
  // Without a schema of its own, a tool's arguments are described in its text.
  const { lost, added, changed } =
    schema === undefined
      ? { lost: written.filter((keyword) => !isInText(keyword, description)), added: [], changed: [] }
      : compareKeywords(written, statementsOf(schema))
  const outputs = Object.keys(objectIn(objectIn(listed.outputSchema).properties))
  const showsOutput =
    schema === undefined
      ? outputs.every((output) => description.includes(output))
      : Object.values(others).some((field) => isDeepStrictEqual(field, listed.outputSchema))
  const names = (keywords: Keyword[]): string => listSome([...new Set(keywords.map(labelOf))].sort(), 8)
  return [
    !name.endsWith(listed.name) && `It is renamed to ${name}.`,
    ofDescription && `The description is ${ofDescription}.`,
    lost.length > 0 && `The schema loses ${names(lost)}.`,
    changed.length > 0 && `The schema has other values for ${names(changed)}.`,
    added.length > 0 && `The schema gains ${names(added)}.`,
    listed.outputSchema !== undefined && !showsOutput && 'The output schema is not sent.',
  ]
}

/** `$schema` says which draft a schema is in, and nothing about the tool. */
const statementsOf = (schema: unknown): Keyword[] => keywordsOf(schema).filter(({ name }) => name !== '$schema')

function labelOf({ name, value }: Keyword): string {
  if (name === 'property') return `the property ${value}`
  return name === 'description' ? 'descriptions' : name
}

/** What a type in a programming language says without these words. */
const STRUCTURAL = ['type', 'required', '$ref', 'title', ...HOLD_SCHEMAS]

function isInText({ name, value }: Keyword, text: string): boolean {
  if (STRUCTURAL.includes(name)) return true
  const holds = (part: unknown): boolean =>
    String(part)
      .split('\n')
      .every((line) => holdsText(text, line))
  return ['property', 'description', 'enum', 'const'].includes(name)
    ? [value].flat().every(holds)
    : holds(name) && holds(value)
}
