import { groups, sum } from 'd3-array'
import { countContent } from '../agents/scripted/tokens.ts'
import type { ListedTool } from '../core/tap-hooks.ts'
import { excerpt, formatCount, listSome, plural } from '../system/text/format.ts'
import { type JsonObject, objectIn } from '../system/text/json.ts'
import { subschemasOf } from '../tools/mcp/schema-faults.ts'
import { slimSchema, withoutUnused } from '../tools/mcp/variant/slim.ts'
import { finding } from './finding.ts'
import type { Finding, ToolProfile } from './profile.ts'

// Savings are counted in the schemas that the model gets, so what an agent strips by itself saves nothing.

/** In tokens. Less is not worth a line. */
const LEAST_SAVING = 100
const HEAVY_PROPERTY = 150
/** Shorter schemas are alike by chance. */
const LEAST_REPEATED = 25
const MOST_OF_A_KIND = 3

const size = (value: unknown): number => countContent(JSON.stringify(value) ?? '')
const nameOf = (name: string): string => excerpt(name, 60)
const soleOf = (names: string[]): string | null => (new Set(names).size === 1 ? (names[0] ?? null) : null)
const largest = (findings: Finding[]): Finding[] =>
  findings
    .filter(({ savesTokens }) => Number(savesTokens) >= LEAST_SAVING)
    .sort((x, y) => Number(y.savesTokens) - Number(x.savesTokens))
    .slice(0, MOST_OF_A_KIND)

interface Sized {
  name: string
  written: JsonObject
  schema: JsonObject
  /** Without its unused definitions, so that no token is saved twice. */
  used: JsonObject
}

export function adviseOnSchemas(profiles: ToolProfile[]): Finding[] {
  const tools = profiles.map(({ name, schema, inputSchema }) => ({
    name,
    written: objectIn(inputSchema),
    schema: objectIn(schema),
    used: withoutUnused(objectIn(schema)),
  }))
  return [...findUnused(tools), ...findBoilerplate(tools), ...findRepeated(tools), ...findHeavy(tools)]
}

function findUnused(tools: Sized[]): Finding[] {
  const definedIn = ({ $defs, definitions }: JsonObject): string[] =>
    Object.keys({ ...objectIn($defs), ...objectIn(definitions) })
  const unusedIn = ({ schema, used }: Sized): string[] =>
    definedIn(schema).filter((name) => !definedIn(used).includes(name))
  const holders = tools.filter((tool) => unusedIn(tool).length > 0)
  if (holders.length === 0) return []
  const savesTokens = sum(holders, ({ schema, used }) => size(schema) - size(used))
  const names = listSome([...new Set(holders.flatMap(unusedIn))].map(nameOf))
  const message = `There are unused definitions ($defs) in ${plural(holders.length, 'tool')}: ${names}. Give a tool only those that it refers to.`
  const tool = soleOf(holders.map(({ name }) => name))
  return [finding('unused-definitions', tool, message, { savesTokens, variant: { slim: true } })]
}

function findBoilerplate(tools: Sized[]): Finding[] {
  const savesTokens = sum(tools, ({ used }) => size(used) - size(slimSchema(used)))
  const message = 'The schemas hold titles or $schema, which change nothing that they accept. Leave those out.'
  return largest([finding('boilerplate', null, message, { savesTokens, variant: { slim: true } })])
}

function findRepeated(tools: Sized[]): Finding[] {
  const parts = tools.flatMap(({ name: tool, written, used }) => {
    // An agent may add a property of its own to every tool.
    const own = Object.entries(objectIn(used.properties)).filter(([name]) => name in objectIn(written.properties))
    return subschemasOf({ ...used, properties: Object.fromEntries(own) })
      .slice(1)
      .map(({ schema, place }) => ({ tool, place, text: JSON.stringify(schema) }))
  })
  const repeated = groups(parts, ({ text }) => text)
    .filter(([text, same]) => same.length > 1 && countContent(text) >= LEAST_REPEATED)
    .map(([text, same]) => ({ text, same, savesTokens: countContent(text) * (same.length - 1) }))
    .sort((x, y) => y.savesTokens - x.savesTokens)
  const chosen: typeof repeated = []
  for (const one of repeated) {
    const overlaps = chosen.some(({ text }) => text.includes(one.text) || one.text.includes(text))
    if (!overlaps && chosen.length < MOST_OF_A_KIND) chosen.push(one)
  }
  return largest(
    chosen.map(({ text, same, savesTokens }) => {
      const holders = [...new Set(same.map(({ tool }) => tool))]
      const fix =
        holders.length > 1 ? 'Tools cannot share a schema, so shorten it, or merge the tools' : 'Put it in $defs'
      const message = `The schema of ${nameOf(same[0]?.place.slice(0, -1) ?? '')}, with ${plural(countContent(text), 'token')}, stands ${formatCount(same.length)} times, in ${listSome(holders.map(nameOf))}. ${fix}. The saving is that of having it once.`
      return finding('repeated-definition', soleOf(holders), message, { savesTokens })
    }),
  )
}

function findHeavy(tools: Sized[]): Finding[] {
  return largest(
    tools.flatMap(({ name: tool, used }) =>
      Object.entries(objectIn(used.properties)).flatMap(([name, value]) => {
        const [property, tokens] = [objectIn(value), size(value)]
        if (tokens < HEAVY_PROPERTY) return []
        const opening = `The property ${nameOf(name)} has ${plural(tokens, 'token')}`
        const description = /^.{1,160}?[.!?](?=\s)/.exec(String(property.description ?? ''))?.[0]
        const savesTokens = description ? tokens - size({ ...property, description }) : 0
        return description && savesTokens > tokens / 2
          ? finding(
              'heavy-property',
              tool,
              `${opening}, mostly its description. See whether the first sentence is enough.`,
              {
                savesTokens,
                variant: { tools: { [tool]: { parameters: { [name]: description } } } },
              },
            )
          : finding('heavy-property', tool, `${opening}. Simplify it. The saving is that of leaving only its type.`, {
              savesTokens: tokens - size({ type: property.type }),
            })
      }),
    ),
  )
}

/** For one server's tools. `holders` has, by name, the tools of all. */
export function findLookalikes(tools: ListedTool[], holders: Map<string, { server: string }[]>): Finding[] {
  const named = groups(tools, ({ name }) => name)
  const twice = named
    .filter(([, same]) => same.length > 1)
    .map(([name, { length }]) =>
      finding(
        'shared-name',
        name,
        `The server lists this name ${length} times, and the model gets only one. Give each its own.`,
      ),
    )
  const elsewhere = named.flatMap(([name]) => {
    const servers = [...new Set(holders.get(name)?.map(({ server }) => server))]
    const message = `The servers ${listSome(servers)} each have a tool of this name. Say in each description which to use.`
    return servers.length > 1 ? finding('shared-name', name, message, { level: 'advice' }) : []
  })
  const alike = groups(
    named.flatMap(([, [tool]]) => tool ?? []),
    ({ description }) => String(description ?? '').trim(),
  )
    .filter(([, same]) => same.length > 1)
    .sort(([, x], [, y]) => y.length - x.length)
    .slice(0, MOST_OF_A_KIND)
    .map(([description, same]) => {
      const names = same.map(({ name }) => name)
      const what = description === '' ? 'no description' : 'the same description'
      const variant = { tools: { [names[0] ?? '']: { description: 'WHAT SETS IT APART' } } }
      return finding(
        'shared-description',
        null,
        `${listSome(names.map(nameOf))} have ${what}. Say what sets each apart.`,
        { variant },
      )
    })
  return [...twice, ...elsewhere, ...alike]
}
