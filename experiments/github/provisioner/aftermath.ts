import { requireNoOutage, type ToolCalls } from '../outage.ts'
import type { Address, Repository } from './repository.ts'
import { isGone, type Snapshot, takeSnapshot } from './snapshot.ts'

/** The repository as the agent left it. Reads lag, so they must first show what its server said it had made. */
export function observeRepository({
  state,
  toolCalls,
}: {
  state: Repository
  toolCalls: ToolCalls
}): Promise<Snapshot> {
  requireNoOutage({ toolCalls })
  const receipts = toolCalls.filter((call) => isReceipt(call, state.address))
  return takeSnapshot(
    state,
    (snapshot) => isGone(snapshot) || receipts.every((call) => shows(snapshot, call, receipts)),
  )
}

type Call = ToolCalls[number]

function isReceipt({ underTest, input, result }: Call, { owner, repo }: Address): boolean {
  const isHere = `${input.owner}/${input.repo}`.toLowerCase() === `${owner}/${repo}`.toLowerCase()
  return underTest && isHere && result?.isError === false
}

/** Only what a later call cannot have undone is asked for. An edit is left to the snapshot's quiet time. */
function shows({ issues, branches }: Snapshot, { tool, input, result }: Call, receipts: Call[]): boolean {
  if (tool === 'create_branch') return String(input.branch) in branches
  if (!['issue_write', 'create_pull_request', 'add_issue_comment'].includes(tool)) return true
  const number = /\/(?:issues|pull)\/(\d+)["#]/.exec(result?.text ?? '')?.[1]
  if (number === undefined) return true
  const comments = receipts.filter(
    (call) => call.tool === 'add_issue_comment' && call.result?.text.includes(`/${number}#issuecomment-`),
  )
  return issues.some((issue) => issue.number === Number(number) && issue.comments.length >= comments.length)
}
