import { isObject, type Json, type JsonObject, objectIn } from '../../system/text/json.ts'
import type { WireEntry } from './wire.ts'

// A server asks the user in a request of its own or, on the 2026 protocol, in a result that makes the agent call again
// with the answers. A key ties an answer to its question in both.

const ELICIT = 'elicitation/create'

export const questionKey = (...parts: (Json | undefined)[]): string => JSON.stringify(parts)

/** The questions in a message of a server, by key. */
export function questionsIn({ id, method, params, result }: JsonObject): [key: string, question: JsonObject][] {
  if (method === ELICIT) return [[questionKey(id), objectIn(params)]]
  const { inputRequests, requestState } = objectIn(result)
  return Object.entries(objectIn(inputRequests))
    .filter(([, request]) => objectIn(request).method === ELICIT)
    .map(([name, request]) => [questionKey(name, requestState), objectIn(objectIn(request).params)])
}

/** The answers in a message of the agent, by key. */
function answersIn({ id, method, params, result }: JsonObject): [key: string, answer: JsonObject][] {
  if (method === undefined) return [[questionKey(id), objectIn(result)]]
  const { inputResponses, requestState } = objectIn(params)
  return Object.entries(objectIn(inputResponses)).map(([name, answer]) => [
    questionKey(name, requestState),
    objectIn(answer),
  ])
}

/** It sets a task's own cancellation apart from the agent's, on the wire. */
export function asTasksAnswer(answer: Json): JsonObject {
  return { ...objectIn(answer), _meta: {} }
}

/** The questions that neither the task nor the agent gave an answer of their own to. */
export function unansweredQuestions(wire: WireEntry[]): { server: string; message: string }[] {
  const asked: { server: string; key: string; message: string }[] = []
  for (const entry of wire) {
    if (entry.type !== 'message') continue
    const { server, from, message, changedTo } = entry
    if (from !== 'agent') {
      for (const [key, question] of questionsIn(message)) asked.push({ server, key, message: String(question.message) })
      continue
    }
    for (const [key, { action, _meta }] of answersIn(changedTo ?? message)) {
      const index = asked.findLastIndex((one) => one.server === server && one.key === key)
      if (index >= 0 && (action === 'accept' || (changedTo && isObject(_meta)))) asked.splice(index, 1)
    }
  }
  return asked
}
