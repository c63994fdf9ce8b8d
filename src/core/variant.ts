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
