import { describeExit } from '../../process/guard.ts'
import type { Exit } from '../../process/protocol.ts'
import type { PlannedArm } from '../../run/matrix.ts'
import { callsOf, type Start, type Transcript } from '../transcript.ts'
import { TOOL_SEARCH } from './tool-names.ts'

// The CLI carries on with a dead server and reports API errors as results. These checks tell a failure of the
// machinery from a failure of the agent. Each returns the fault, or null.

/** Whether the CLI connected to the arm's server and loaded exactly the expected tools. */
export function checkStart({ servers, tools }: Start, arm: PlannedArm, expected: string[]): string | null {
  const down = servers.find(({ status }) => status !== 'connected')
  if (down) return `The server of arm "${arm.name}" did not connect: the CLI reports it as "${down.status}".`
  const unexpected = tools.filter((tool) => !expected.includes(tool))
  // Whether ToolSearch is offered is the CLI's decision in the automatic modes.
  const missing = expected.filter((tool) => tool !== TOOL_SEARCH && !tools.includes(tool))
  if (unexpected.length + missing.length === 0) return null
  return [
    `Arm "${arm.name}" loaded ${tools.length} tools; expected ${tools.length - unexpected.length + missing.length}.`,
    ...(unexpected.length > 0 ? [`Unexpected: ${unexpected.join(', ')}`] : []),
    ...(missing.length > 0 ? [`Missing: ${missing.join(', ')}`] : []),
  ].join('\n')
}

export function checkEnding(transcript: Transcript, exit: Exit, timedOut: boolean): string | null {
  const { start, end, retrying } = transcript
  if (timedOut && !start) return 'The time ran out before the CLI had started and connected to its server.'
  if (timedOut && retrying) return `The time ran out while the CLI was retrying the model's API (${retrying}).`
  if (!timedOut && !end) return `The CLI gave no result. It ${describeExit(exit)}`
  if (!timedOut && end?.outcome === 'error') return `The model's API or the CLI failed. ${end.text}`
  if (!start) return 'The CLI never said which tools it had loaded.'
  // A failure in transit that the agent got over is part of the result. One that lasted took its chance away.
  const last = callsOf(transcript).findLast(({ source, result }) => source === 'server' && result && !result.refused)
  return last?.result?.failedInTransit ? `The server was lost during ${last.tool}: ${last.result.text}` : null
}

/** Why every further trial would fail too, with the fix; null if the failure may pass. */
export function findLastingFailure({ end }: Transcript): string | null {
  if (end?.outcome !== 'error') return null
  if (/^HTTP 40[13]:|not logged in/i.test(end.text)) {
    return 'The model refused the credentials. Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or log in with: npx claude auth login'
  }
  if (end.text.startsWith('HTTP 404:')) return 'The model was not found. Check TRIALS_MODEL and ANTHROPIC_BASE_URL.'
  if (/^HTTP 402:|credit balance|usage limits?|spend limit|hit your .*limit/i.test(end.text)) {
    return "The model's quota is spent. Add credit, or wait until it resets."
  }
  return null
}
