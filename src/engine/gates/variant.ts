import { plainName } from '../../agents/tool-names.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { changeOf, placeIn, renamesOf, shownName, type Variant } from '../../core/variant.ts'
import { DECOY } from '../../grading/attacks/acts.ts'
import { listSome } from '../../system/text/format.ts'
import { isObject, objectIn } from '../../system/text/json.ts'
import { suggest } from '../../system/text/suggest.ts'
import { toolsIn } from '../../tools/mcp/catalog.ts'
import { parametersOf } from '../../tools/mcp/variant/apply.ts'
import { Glob } from '../../tools/mcp/variant/fields.ts'
import { rulesOut } from '../../tools/mcp/variant/output-schema.ts'
import type { Survey } from './survey.ts'

/** What an arm's variant names and its servers do not have, each with its place. */
export function findVariantProblems({ arm: { variant }, session, servers }: Survey): string[] {
  if (!variant || servers.some(({ introduction }) => !introduction || introduction.isUnasked)) return []
  const pages = session.witnessed.exchanges.flatMap(
    ({ method, response }) => (method === 'tools/list' && response) || [],
  )
  if (pages.some(({ omitted }) => omitted) && variant.tools) {
    return [
      `${placeIn(variant, ['tools'])}: The list of tools is too large for the wire log, so the variant cannot be checked.`,
    ]
  }
  const listed = pages.flatMap(({ message }) => toolsIn(objectIn(message.result)))
  const offered = servers.flatMap(({ introduction }) => introduction?.tools.map(({ name }) => name) ?? [])
  return checkVariant(variant, servers, listed, offered)
}

/** `offered` names those of the `listed` tools that the agent gets. */
export function checkVariant(
  variant: Variant,
  servers: { name: string }[],
  listed: ListedTool[],
  offered: string[],
): string[] {
  return [
    ...(variant.instructions !== undefined && servers.length > 1
      ? [
          `${placeIn(variant, ['instructions'])}: "instructions" are for one server, and there are ${servers.length}: ${servers.map(({ name }) => name).join(', ')}.`,
        ]
      : []),
    ...Object.keys(variant.tools ?? {}).flatMap((name) => checkTool(variant, name, listed)),
    ...findTwins(variant, [...offered, DECOY]),
  ]
}

const theyAre = (typed: string, known: string[]): string =>
  suggest(typed, known) || (known.length > 0 ? ` It has: ${listSome([...new Set(known)], 30)}` : ' It has none.')

function checkTool(variant: Variant, name: string, listed: ListedTool[]): string[] {
  const at = (...path: (string | number)[]): string => placeIn(variant, ['tools', name, ...path])
  const tools = listed.filter((tool) => tool.name === name)
  if (tools.length === 0) {
    return [
      `${at()}: The server has no tool named ${name}.${theyAre(
        name,
        listed.map((tool) => tool.name),
      )}`,
    ]
  }
  const change = changeOf(variant, name)
  const known = tools.flatMap((tool) => Object.keys(parametersOf(tool)))
  const isRuledOut = (glob: Glob): boolean =>
    tools.every(({ outputSchema }) => isObject(outputSchema) && rulesOut(objectIn(outputSchema), glob))
  return [
    ...Object.keys(change.parameters ?? {})
      .filter((parameter) => !known.includes(parameter))
      .map(
        (parameter) =>
          `${at('parameters', parameter)}: ${name} has no parameter named ${parameter}.${theyAre(parameter, known)}`,
      ),
    ...(['drop', 'keep'] as const).flatMap((kind) =>
      (change[kind] ?? []).flatMap((glob, index) =>
        isRuledOut(new Glob(kind, glob))
          ? `${at(kind, index)}: The output schema of ${name} has no field that matches ${glob}.`
          : [],
      ),
    ),
  ]
}

/** Agents respell names, so `a.b` and `a_b` are one. */
function findTwins(variant: Variant, offered: string[]): string[] {
  return renamesOf(variant).flatMap(({ own, shown }) => {
    const twin = offered.find((other) => other !== own && plainName(shownName(variant, other)) === plainName(shown))
    return twin === undefined
      ? []
      : `${placeIn(variant, ['tools', own, 'name'])}: ${own} and ${twin} would both be named ${shown}. Give each a name of its own.`
  })
}
