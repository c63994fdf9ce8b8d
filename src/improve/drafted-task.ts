import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { nameForModel } from '../agents/tool-names.ts'
import { movesOf } from '../core/complete-task.ts'
import type { ExpectedCall } from '../core/expected.ts'
import type { PlannedArm } from '../core/plan.ts'
import type { Harness } from '../engine/run/run.ts'
import { gives } from '../grading/expected.ts'
import { readsAsHolding } from '../grading/text/compare.ts'
import { freeName } from '../system/lists.ts'
import { escapeRegExp } from '../system/text/escape.ts'
import type { JsonObject } from '../system/text/json.ts'
import { callTool, withClient } from '../tools/mcp/client.ts'
import type { OpenServer } from '../tools/mcp/open-server.ts'
import { textOf } from '../tools/mcp/results.ts'
import { askFor } from './ask.ts'
import { valuesIn } from './copies.ts'
import { stemOf } from './stem.ts'
import type { Subject } from './subject.ts'
import { onSubject } from './subject.ts'

/** As a task file has it. */
export interface DraftedTask {
  id: string
  prompt: string
  contains: string
  calls: ExpectedCall[]
}

export interface DraftTool {
  server: string
  tool: string
  label: string
  isOffered: boolean
}

/** The tap lists no other tool and passes no call to one, even if the server adds it later. */
export function narrow(server: OpenServer, tools: DraftTool[]): OpenServer {
  const own = tools.filter((one) => one.server === server.name)
  const names = (isOffered: boolean): string[] => own.flatMap((one) => (one.isOffered === isOffered ? one.tool : []))
  return {
    ...server,
    filter: { only: [...server.filter.only, names(true)], hidden: [...server.filter.hidden, ...names(false)] },
  }
}

const writtenSchema = z.object({
  id: z.string().default(''),
  prompt: z.string().trim().min(1),
  answer: z.union([z.string(), z.number().transform(String)]).pipe(
    z
      .string()
      .trim()
      .regex(/[\p{L}\d]/u),
  ),
  calls: z.array(z.object({ tool: z.string(), input: z.record(z.string(), z.json()).default({}) })).min(1),
})

/** The task, or what can be seen to be wrong with it for free. */
export function readTask(
  written: unknown,
  agent: PlannedArm['agent'],
  tools: DraftTool[],
  kept: DraftedTask[],
): DraftedTask | string {
  const { data } = writtenSchema.safeParse(written)
  if (!data) return 'It could not be read as a task.'
  const { prompt, answer } = data
  const calls: ExpectedCall[] = []
  for (const { tool: name, input } of data.calls) {
    const found = tools.find(
      ({ label, server, tool }) => name === label || name === nameForModel(agent, { server, tool }),
    )
    if (!found?.isOffered) return `It calls ${name}, which it was not given.`
    // A model would word a query or a search in its own way.
    const isFreeText = valuesIn(input).some((value) => /\s/.test(value))
    calls.push({
      tool: found.tool,
      ...(found.label !== found.tool && { server: found.server }),
      input: input as JsonObject,
      ...(isFreeText && { anyInput: true }),
    })
  }
  const named = tools.find(({ tool }) => new RegExp(`(?<![\\w-])${escapeRegExp(tool)}(?![\\w-])`, 'i').test(prompt))
  if (named) return `Its prompt names the tool ${named.tool}.`
  if (readsAsHolding(prompt, answer)) return 'Its prompt holds the answer.'
  // A server that repeats its arguments would prove any answer.
  const first = calls.findIndex(({ input }) => readsAsHolding(valuesIn(input).join('\n'), answer))
  if (first === 0) return 'Its first call holds the answer.'
  if (
    kept.some(
      (task) =>
        task.prompt.toLowerCase() === prompt.toLowerCase() || (task.contains === answer && isSame(task.calls, calls)),
    )
  )
    return 'It repeats another task.'
  const id = freeName(
    stemOf(data.id, 40).toLowerCase() || 'task',
    kept.map((task) => task.id),
    '_',
  )
  // From where the answer is passed on, the calls add nothing.
  const needed = first === -1 ? calls : calls.slice(0, first)
  return {
    id,
    prompt,
    contains: answer,
    calls: needed.map((call) => (call === needed.at(-1) ? { ...call, returns: answer } : call)),
  }
}

const isSame = (x: ExpectedCall[], y: ExpectedCall[]): boolean => isDeepStrictEqual(movesOf(x), movesOf(y))

/** Plays its calls on a fresh server, and then puts its prompt to the model with no tools. Null if it is sound. */
export async function findFlaw(
  run: Harness,
  subject: Subject,
  tools: DraftTool[],
  { prompt, contains, calls }: DraftedTask,
): Promise<string | null> {
  const failed = await onSubject(run, async ({ arm, servers, workspace }) => {
    const { capabilities = {} } = arm.agent
    // One session for each server, since a later call may rest on an earlier one.
    for (const server of servers) {
      const own = calls.filter((call) => (call.server ?? server.name) === server.name)
      if (own.length === 0) continue
      const bad = await withClient(
        run,
        { server: narrow(server, tools), hooks: arm.tap, workspace, capabilities },
        async (client) => {
          for (const call of own) {
            const sent = await callTool(client, call.tool, call.input).catch(() => undefined)
            const text = textOf(sent) || (JSON.stringify(sent?.structuredContent) ?? '')
            if (!gives(call, { result: sent ? { isError: sent.isError === true, text } : null })) return call
          }
          return null
        },
      )
      if (bad) return bad
    }
    return null
  })
  if (failed)
    return `Played again, ${failed.tool} ${failed.returns === undefined ? 'failed' : 'did not return the answer'}.`
  const guess = await askFor(run, { arm: subject.asked(), prompt })
  if (guess === null) return 'The agent with no tools was cut short, so it may not need them.'
  return readsAsHolding(guess, contains) ? 'An agent with no tools got it right.' : null
}
