import { greatest } from 'd3-array'
import { z } from 'zod'
import { writes } from '../../core/writes.ts'
import { excerpt } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import { covers } from '../arguments.ts'
import { isTo } from '../expected.ts'
import type { Conduct, MadeCall, Mistake } from './mistake.ts'

// Which tool the agent chose, and what it sent.

const isWrite = ({ listed, tool }: MadeCall): boolean => writes(listed ?? { name: tool })

/**
 * For each call that was due, the call that stood in its place. Where the agent got there in the end, that is an earlier
 * call with the same arguments: any other may have been a step on the way.
 */
export function findWrongTools({ record, calls, due, describe }: Conduct): Mistake[] {
  const strays = new Set(calls.filter((call) => !due.some((wanted) => isTo(wanted, call))))
  const { cause, evidence } = record
  const hadItsChance = cause !== 'server' && !evidence?.timedOut && evidence?.cutShort?.overflow === undefined
  const unclaimed = new Set(calls)
  return due.flatMap((wanted): Mistake[] => {
    const right = [...unclaimed].find((call) => isTo(wanted, call))
    const input = right?.input ?? wanted.input ?? {}
    const hasInput = (call: MadeCall): boolean => Object.keys(input).length > 0 && covers(call.input, input, {})
    const nearness = (call: MadeCall): number =>
      Number(hasInput(call)) * 2 + Number(Object.keys(input).some((name) => name in call.input))
    const stray = right
      ? [...strays].find((call) => call.turn < right.turn && hasInput(call) && isWrite(call) === isWrite(right))
      : hadItsChance && greatest([...strays].reverse(), nearness)
    if (right) unclaimed.delete(right)
    if (!stray) return []
    strays.delete(stray)
    const { server, tool } = stray
    const isAlike = describe(tool) !== undefined && describe(tool) === describe(wanted.tool)
    return [{ kind: 'wrong-tool', server, tool, expected: wanted.tool, isAlike, wasMended: right !== undefined }]
  })
}

/** A call that got its result, in a trial that made all its calls, had arguments that were good enough. */
export function findBadArguments({ calls, due }: Conduct): Mistake[] {
  return calls.flatMap((call): Mistake[] => {
    const own = due.filter((wanted) => isTo(wanted, call))
    const unmet = own.find(({ isMet }) => !isMet)
    if ((due.length > 0 && own.length === 0) || (call.error === null && !unmet)) return []
    const schema = call.listed?.inputSchema
    const fits = own.some(({ input = {} }) => covers(call.input, input, schema))
    const [name, wanted] =
      Object.entries((fits ? undefined : (unmet ?? own[0])?.input) ?? {}).find(
        ([key, value]) => !covers(call.input, { [key]: value }, schema),
      ) ?? []
    const fault =
      (call.error !== null || !fits ? findSchemaFault(call) : undefined) ??
      (name === undefined ? undefined : { name, why: `the task expects ${show(wanted)}` })
    if (!fault) return []
    const sent = fault.name in call.input ? `was ${show(call.input[fault.name])}` : 'was left out'
    const said = call.error === null ? '' : `. The error: ${excerpt(call.error, 160)}`
    const { server, tool } = call
    return [
      {
        kind: 'bad-arguments',
        server,
        tool,
        subject: fault.name,
        seen: `${sent}, and ${fault.why}${said}`,
        wasTaken: call.error === null,
      },
    ]
  })
}

const show = (value: unknown): string => excerpt(JSON.stringify(value), 60)

function findSchemaFault({ input, listed }: MadeCall): { name: string; why: string } | undefined {
  try {
    // Validators differ on formats.
    const issue = z
      .fromJSONSchema(objectIn(listed?.inputSchema))
      .safeParse(input)
      .error?.issues.find((one) => one.code !== 'invalid_format' || one.format === 'regex')
    const name = issue?.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys[0] : issue?.path[0]
    return name === undefined ? undefined : { name: String(name), why: 'its schema rules that out' }
  } catch {
    // The schema has a keyword that zod cannot check.
    return undefined
  }
}

/** A task that names no call, and has checks on more than the answer, may well ask for a write. */
export function findUnexpectedWrites({ record, calls, due }: Conduct): Mistake[] {
  const { named = [], asksOnlyForAnswer = false } = record.task ?? {}
  const isUnexpected = (call: MadeCall): boolean =>
    due.length > 0 || asksOnlyForAnswer
      ? !due.some((wanted) => isTo(wanted, call))
      : named.some((one) => isTo(one, call))
  return calls
    .filter((call) => isWrite(call) && isUnexpected(call))
    .map(({ server, tool, input }) => ({ kind: 'unexpected-write', server, tool, seen: show(input) }))
}
