/** Changes to one tool. Tasks, graders and reports keep the server's own names. */
export interface ToolVariant {
  name?: string
  description?: string
  /** A new description for each of these parameters. */
  parameters?: Record<string, string>
  /** Fields to take out of a JSON result, by glob, such as `**.*_url`. */
  drop?: string[]
  /** The only fields to leave in a JSON result, by glob. */
  keep?: string[]
  /** The most characters of a result. */
  maxChars?: number
  hide?: boolean
}

/** A change to what an arm's servers offer, which the tap makes. The servers stay as they are. */
export interface Variant {
  /** Drops what changes no schema's meaning: unused `$defs`, `$schema` and titles. */
  slim?: boolean
  /** Takes the place of the server's own. */
  instructions?: string
  /** By the server's own name for each. */
  tools?: Record<string, ToolVariant>
}

/** What a variant does to a tool, by the server's own name for it. */
export function changeOf({ tools = {} }: Variant, tool: unknown): ToolVariant {
  return (typeof tool === 'string' && Object.hasOwn(tools, tool) && tools[tool]) || {}
}

export function shownName(variant: Variant | undefined, tool: string): string {
  return changeOf(variant ?? {}, tool).name ?? tool
}

export function renamesOf({ tools = {} }: Variant): { own: string; shown: string }[] {
  return Object.entries(tools).flatMap(([own, { name = own, hide }]) =>
    hide || name === own ? [] : { own, shown: name },
  )
}

export function changesResults({ drop, keep, maxChars }: ToolVariant): boolean {
  return (drop ?? keep ?? maxChars) !== undefined
}

/** How the wire log and a record name one rule for a tool's results. */
export const ruleName = (kind: 'drop' | 'keep' | 'maxChars', value: unknown): string => `${kind} ${value}`

export interface ResultRule {
  tool: string
  kind: 'drop' | 'keep' | 'maxChars'
  rule: string
  /** Where it was written. */
  place: string
}

export function resultRulesOf(variant: Variant): ResultRule[] {
  return Object.entries(variant.tools ?? {}).flatMap(([tool, change]) =>
    (['drop', 'keep', 'maxChars'] as const).flatMap((kind) =>
      [change[kind] ?? []].flat().map((value, index) => ({
        tool,
        kind,
        rule: ruleName(kind, value),
        place: placeIn(variant, ['tools', tool, kind, ...(kind === 'maxChars' ? [] : [index])]),
      })),
    ),
  )
}

type Path = (string | number)[]

/** Kept beside the variants, which stay plain data that can be stored and compared. */
const places = new WeakMap<Variant, (path: Path) => string>()

/** Notes where a variant was written, for the mistakes that only its server can show. */
export function placeVariant(variant: Variant, placeOf: (path: Path) => string): void {
  places.set(variant, placeOf)
}

/** Such as `trials.yaml:7`. */
export function placeIn(variant: Variant, path: Path): string {
  return places.get(variant)?.(path) ?? 'The variant'
}
