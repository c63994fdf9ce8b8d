import { callsOf, messagesOf, type Transcript } from '../agents/transcript.ts'
import type { Evidence, Files } from '../definition/task.ts'
import type { StoredEvidence } from '../store/record.ts'
import { copyJson, type JsonObject, parseJson, type Schema, validate } from '../text/json.ts'
import type { FileSet } from '../trial/work-files.ts'

/** The agent's calls, as a copy that a definition may change. */
export function presentCalls(transcript: Transcript): Evidence['toolCalls'] {
  return callsOf(transcript).map(({ tool, source, input, result }) => ({
    tool,
    builtIn: source !== 'server',
    input: copyJson(input),
    result: result && { isError: result.isError, text: result.text },
  }))
}

/** What a grader gets. It is a copy, so that no grader can change what is stored. */
export function presentEvidence(stored: StoredEvidence, transcript: Transcript, files: FileSet): Evidence {
  const { given, hidden, observed } = stored
  const requests = stored.requests.map(({ atMs: _, ...request }) => request)
  return {
    ...copyJson({ given, hidden, observed, requests }),
    toolCalls: presentCalls(transcript),
    messages: messagesOf(transcript),
    files: presentFiles(files),
  }
}

function presentFiles(files: FileSet): Files {
  const text = (name: string): string | undefined =>
    files
      .get(name.replace(/^\.\//, ''))
      ?.toString()
      .replace(/^\uFEFF/, '')

  function json(name: string): JsonObject | undefined
  function json<T>(name: string, schema: Schema<T>): T | undefined
  function json<T>(name: string, schema?: Schema<T>): unknown {
    const value = parseJson(text(name) ?? '')
    if (!schema) return typeof value === 'object' && value !== null ? value : undefined
    const result = validate(schema, value)
    return result.issues ? undefined : result.value
  }
  return { names: [...files.keys()].sort(), text, json }
}
