// Written out, since the published types reach these and must not need a schema library.

export type Block = { type: string; text?: string; [field: string]: unknown }

export type ModelTool = { name: string; description?: string; defer_loading?: boolean; [field: string]: unknown }

/** A request to the Messages API, and the shape that other dialects are read into. Parity compares unknown fields too. */
export type ModelRequest = {
  model: string
  system: Block[]
  tools: ModelTool[]
  messages: { role: string; content: Block[]; [field: string]: unknown }[]
  [field: string]: unknown
}

export interface ReceivedResult {
  isError: boolean
  text: string
  /** The tools that it loads, by the model's names for them. */
  surfaced: string[]
}
