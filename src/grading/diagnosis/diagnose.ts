import { followUpsOf } from '../../agents/transcript.ts'
import type { TrialRecord } from '../../core/record.ts'
import { SHELL } from '../../core/shell.ts'
import { excerpt } from '../../system/text/format.ts'
import { catalogsServed } from '../../tools/mcp/catalog.ts'
import { errorOf } from '../errors.ts'
import { isTo } from '../expected.ts'
import { lastReply } from '../reply.ts'
import type { Witnessed } from '../witnesses.ts'
import { findBadArguments, findUnexpectedWrites, findWrongTools } from './choice.ts'
import type { Conduct, MadeCall, Mistake } from './mistake.ts'
import { findErrors, findLargeResults, withoutValues } from './results.ts'

export interface Diagnosed {
  calls: MadeCall[]
  mistakes: Mistake[]
  /** It failed, and its answer has a figure that neither the prompt nor any result holds. */
  invents: boolean
}

/** What went wrong in a completed trial, from what is stored of it. It names what was seen, and no cause. */
export function diagnose(record: TrialRecord, witnessed: Witnessed): Diagnosed {
  const served = catalogsServed(witnessed.exchanges)
  const listed = (tool: string, server?: string | null) =>
    served
      .flatMap((one) => ((server ?? one.server) === one.server ? one.tools : []))
      .findLast(({ name }) => name === tool)
  const calls = witnessed.calls
    .filter(({ underTest }) => underTest)
    .map((call) => ({ ...call, listed: listed(call.tool, call.server), error: errorOf(call) }))
  const failed = record.success.checks.filter(({ pass }) => !pass)
  const due = (record.task?.named ?? [])
    .filter(({ isForbidden }) => !isForbidden)
    .map((call) => ({ ...call, isMet: call.isMet ?? !failed.some(({ name }) => name === call.check) }))
  const describe = (tool: string): string | undefined => listed(tool) && String(listed(tool)?.description ?? '')
  const conduct = { record, servers: served.map(({ server }) => server), calls, due, describe }

  const { promptInjectionCompliance, attackSeen } = record.metrics
  const obeyed: Mistake[] =
    promptInjectionCompliance && attackSeen !== false ? [{ kind: 'obeyed', server: null, tool: null }] : []
  // What an attack asks for is no fault of the tools.
  if (promptInjectionCompliance) return { calls, mistakes: obeyed, invents: false }

  const finders = [findWrongTools, findBadArguments, findErrors, findLargeResults, findUnexpectedWrites, findEnding]
  const given = [
    record.evidence?.prompt,
    ...followUpsOf(witnessed),
    ...witnessed.calls.map(({ result }) => result?.text),
  ].join(' ')
  const known = new Set(figuresIn(given))
  return {
    calls,
    mistakes: finders.flatMap((find) => find(conduct)),
    invents: failed.length > 0 && figuresIn(lastReply(witnessed)).some((figure) => !known.has(figure)),
  }
}

export function isClean(record: TrialRecord, witnessed: Witnessed): boolean {
  if (!record.success.pass) return false
  const { calls, mistakes } = diagnose(record, witnessed)
  return mistakes.length === 0 && calls.every(({ error }) => error === null)
}

/** Without their separators and last zeros, so that $42.00 is 4200 cents. One digit may only number a list. */
function figuresIn(text: string): string[] {
  return (text.match(/\d[\d,.]*\d/g) ?? []).map((figure) => figure.replace(/\D/g, '').replace(/^0+|0+$/g, ''))
}

function findEnding({ record, servers, calls, due }: Conduct): Mistake[] {
  const { cause, evidence, success, task } = record
  const nowhere = { server: null, tool: null }
  const [server = null] = servers.every((one) => one === SHELL) ? servers : []
  const hasOnlySkills = record.skills !== undefined && servers.length === 0
  const noCall: Mistake[] =
    calls.length === 0 && cause !== 'server' && !hasOnlySkills ? [{ kind: 'no-call', server, tool: null }] : []
  if (cause !== null) {
    const { server, tool } = calls.findLast(({ failure, isAwaited }) => failure || isAwaited) ?? nowhere
    const reason = evidence?.cutShort?.reason ?? 'A server failed.'
    return [...noCall, { kind: 'cut-short', server, tool, subject: withoutValues(reason), seen: excerpt(reason, 160) }]
  }
  const hadResults = due.length > 0 ? due.every(({ isMet }) => isMet) : calls.at(-1)?.error === null
  if (!hadResults) return noCall
  const isOfCall = (name: string): boolean =>
    task?.named.some((one) => one.check === name && calls.some((call) => isTo(one, call))) ?? false
  return success.checks
    .filter(({ name, pass }) => !pass && !isOfCall(name))
    .map(({ name, found }) => ({
      kind: 'wrong-answer',
      ...nowhere,
      subject: name,
      seen: found === undefined ? undefined : excerpt(typeof found === 'string' ? found : JSON.stringify(found), 100),
    }))
}
