import { isDeepStrictEqual } from 'node:util'
import { group } from 'd3-array'
import { nameForModel } from '../agents/tool-names.ts'
import type { Agent } from '../core/agent.ts'
import type { ModelTool } from '../core/model-request.ts'
import type { ListedTool } from '../core/tap-hooks.ts'
import { explainDrops } from '../engine/gates/loading.ts'
import { fateOf, type ShownServer } from '../engine/gates/shown.ts'
import { formatCount, listSome } from '../system/text/format.ts'
import { objectIn } from '../system/text/json.ts'
import { holdsText } from '../system/text/match.ts'
import { findBareArray } from '../tools/mcp/schema-faults.ts'
import type { Keyword } from '../tools/mcp/schema-keywords.ts'
import { compareKeywords, HOLD_SCHEMAS, keywordsOf } from '../tools/mcp/schema-keywords.ts'
import { withoutUnused } from '../tools/mcp/variant/slim.ts'
import { finding } from './finding.ts'
import type { Finding } from './profile.ts'

/** What the model does not get as it was written. Each is found by comparing the two; the agent is asked only why. */
export function findLosses(
  { name: server, tools, instructions, shownInstructions }: ShownServer,
  agent: Agent,
): Finding[] {
  const inRequest = compareText(instructions, shownInstructions ?? '')
  const isRepeated = tools.some(({ shown }) => shown?.description?.includes(instructions.trim()))
  const ofInstructions = inRequest && inRequest + (isRepeated ? ', and stand whole in each tool that is looked up' : '')
  const dropped = new Set(tools.flatMap(({ listed, shown }) => (shown ? [] : [listed])))
  const explain = explainDrops(
    tools.map(({ listed }) => listed),
    (tool) => dropped.has(tool),
  )
  const namesakes = group(tools, ({ listed }) => nameForModel(agent, { server, tool: listed.name }))
  return [
    ...(ofInstructions ? [finding('changed', null, `The instructions are ${ofInstructions}.`)] : []),
    ...tools.flatMap(({ listed, shown }) => {
      const name = nameForModel(agent, { server, tool: listed.name })
      const same = namesakes.get(name) ?? []
      const twin = same.find((other) => other.listed.name !== listed.name && other.shown)?.listed.name
      const caveat = agent.caveat?.({ server, tool: listed })
      if (!shown) {
        const reason = caveat ?? (twin === undefined ? explain(listed) : `it and ${twin} are both named ${name}`)
        const message = `It is dropped, so the model never sees it${reason ? `: ${reason}` : ''}.`
        return finding('dropped', listed.name, message, { level: isForWidget(listed) ? 'advice' : 'error' })
      }
      if (twin !== undefined) {
        const message = `It and ${twin} both reach the model as ${name}, so only one can be called.`
        return finding('shared-name', listed.name, message, { level: 'error' })
      }
      // Which of two tools of one name the agent kept is unknown, and the other would seem changed.
      if (same.filter((one) => one.shown).length > 1) return []
      return [
        ...(caveat
          ? [finding('needs-user', listed.name, `It cannot be called with no person at hand: ${caveat}.`)]
          : []),
        ...compareTool(listed, shown),
      ]
    }),
  ]
}

function isForWidget({ _meta }: ListedTool): boolean {
  const { visibility } = objectIn(objectIn(_meta).ui)
  return Array.isArray(visibility) && !visibility.includes('model')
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

function compareTool(listed: ListedTool, shown: ModelTool): Finding[] {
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
  const bare = findBareArray(objectIn(listed.inputSchema))
  const isNarrowed =
    bare && (schema === undefined ? description.includes('Array<string>') : !findBareArray(objectIn(schema)))
  const say = (level: Finding['level'], message: string | false | null | undefined): Finding[] =>
    message ? [finding('changed', listed.name, message, { level })] : []
  return [
    ...say('advice', !name.endsWith(listed.name) && `It is renamed to ${name}.`),
    ...say('warning', ofDescription && `The description is ${ofDescription}.`),
    ...say('warning', lost.length > 0 && `The schema loses ${names(lost)}.`),
    ...say('warning', changed.length > 0 && `The schema has other values for ${names(changed)}.`),
    ...say('warning', isNarrowed && `The agent makes up a type for a list's entries: ${bare}.`),
    ...say('advice', added.length > 0 && `The schema gains ${names(added)}.`),
    ...say('advice', listed.outputSchema !== undefined && !showsOutput && 'The output schema is not sent.'),
  ]
}

/** `$schema` says which draft a schema is in, and nothing about the tool. Nor does an unused definition. */
const statementsOf = (schema: unknown): Keyword[] =>
  keywordsOf(withoutUnused(objectIn(schema))).filter(({ name }) => name !== '$schema')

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
