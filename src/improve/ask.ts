import { askModel } from '../engine/judge/ask.ts'
import type { Harness } from '../engine/run/run.ts'
import { lastReply } from '../grading/reply.ts'
import { UsageError } from '../system/errors.ts'
import { parseJson } from '../system/text/json.ts'

/** A model's last reply; null if it was cut short by its own doing. It throws when the model could not be asked. */
export async function askFor(run: Harness, setting: Parameters<typeof askModel>[1]): Promise<string | null> {
  const { witnessed, cutShort } = await askModel(run, setting)
  if (!cutShort) return lastReply(witnessed)
  // Not every model takes a schema.
  if (setting.replySchema) return askFor(run, { ...setting, replySchema: undefined })
  if (cutShort.cause === 'agent') return null
  throw new UsageError(`${setting.arm.model} could not be asked. ${cutShort.reason}`)
}

/** The JSON object of a reply, which may have words or a fence around it. */
export function jsonIn(reply: string | null): unknown {
  const text = /```(?:json)?\s*(\{.*\})\s*```/s.exec(reply ?? '')?.[1] ?? reply ?? ''
  return parseJson(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1))
}
