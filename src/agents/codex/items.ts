import type { ToolRef } from '../../core/events.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import { APPLY_PATCH } from '../built-ins.ts'
import { objectsIn, textIn } from '../dialects/dialect.ts'
import { RESOURCE_TOOLS } from './tool-names.ts'

/** A call as Codex's output tells of it. That has nothing of scripts, searches, or calls that it turned down. */
export interface Item extends ToolRef {
  id: string
  input: JsonObject
  startedAtMs: number
  /** With all that the server sent, whatever the model was shown. */
  end?: { atMs: number; isError: boolean; texts: string[] }
}

/** Undefined for a line about anything else. */
export function readItem(line: JsonObject, atMs: number): Item | undefined {
  const {
    id,
    type,
    server,
    tool,
    arguments: input,
    changes,
    status,
    result,
    error,
  } = objectIn(objectIn(line.params).item)
  if (type !== 'mcpToolCall' && type !== 'fileChange') return undefined
  const { content, structuredContent } = objectIn(result)
  const texts = [
    ...objectsIn(content).map((part) => textIn(part.text ?? objectIn(part.resource).text)),
    textIn(objectIn(error).message),
  ].filter((text) => text !== undefined)
  if (texts.length === 0 && structuredContent) texts.push(JSON.stringify(structuredContent))
  const name = type === 'fileChange' ? APPLY_PATCH : String(tool)
  const isOwn = type === 'fileChange' || RESOURCE_TOOLS.includes(name)
  return {
    id: String(id),
    server: isOwn ? null : String(server),
    tool: name,
    startedAtMs: atMs,
    input:
      type === 'fileChange'
        ? { changes: objectsIn(changes).map(({ path, kind }) => ({ path, kind: objectIn(kind).type })) }
        : objectIn(input),
    end: line.method === 'item/completed' ? { atMs, isError: status !== 'completed', texts } : undefined,
  }
}
