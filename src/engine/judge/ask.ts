import { sum } from 'd3-array'
import type { Judgement } from '../../core/record.ts'
import { measureAmounts } from '../../grading/amounts.ts'
import { lastReply } from '../../grading/reply.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { createWorkspace } from '../../system/process/workspace.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { planJudge } from '../run/matrix.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness } from '../run/run.ts'
import { runSession, type Session, type SessionSetting } from '../trial/session.ts'
import { type Question, readVerdict, VERDICT_FORMAT, writeQuestion } from './prompt.ts'

export type Ruling = Omit<Judgement, 'rubricHash'>

/** A verdict is never asked for twice: only the lack of one is. */
const MOST_TRIES = 2

export async function askJudge(run: Harness, question: Question): Promise<Ruling> {
  const tries = [await askOnce(run, question, VERDICT_FORMAT)]
  // Not every model takes a schema, so the second try goes without.
  while (tries.at(-1)?.verdict === null && tries.length < MOST_TRIES) tries.push(await askOnce(run, question))
  return tries.reduce(withEarlierCosts)
}

/** The later ruling, with what both cost. */
export function withEarlierCosts<Later extends Ruling>(earlier: Ruling | undefined, later: Later): Later {
  const both = (amount: 'costUsd' | 'totalTokens'): number | null => {
    const known = [earlier, later].flatMap((ruling) => ruling?.[amount] ?? [])
    return known.length === 0 ? null : sum(known)
  }
  return { ...later, costUsd: both('costUsd'), totalTokens: both('totalTokens') }
}

async function askOnce(run: Harness, question: Question, replySchema?: JsonObject): Promise<Ruling> {
  const arm = planJudge(run.experiment, run.settings)
  const prompt = writeQuestion(run.secrets.redactor.json(question))
  const { witnessed, cutShort, timedOut } = await askModel(run, { arm, prompt, replySchema })
  const { totalCostUsd: costUsd, totalTokens } = measureAmounts(witnessed, { scripted: false, timedOut })
  const ruling = cutShort ? { verdict: null, reason: cutShort.reason } : readVerdict(lastReply(witnessed), question)
  return { labelledBy: 'model', agent: arm.agent.name, model: arm.model, ...ruling, costUsd, totalTokens }
}

/** Puts a prompt to an arm's live model, outside any trial. By default it has no server. What comes back is redacted. */
export async function askModel(
  run: Harness,
  setting: Pick<SessionSetting, 'arm' | 'prompt'> & Partial<SessionSetting>,
): Promise<Session> {
  const cleanups = new Cleanups(phaseTimeoutS(run))
  const redacted = <T>(line: T): T => run.secrets.redactor.json(line)
  try {
    return await runSession(run, {
      servers: [],
      surface: {},
      taskEnv: {},
      model: 'live',
      logs: { output: redacted, events: redacted, wire: redacted },
      ...setting,
      workspace: setting.workspace ?? createWorkspace(run.guard, run.env, cleanups),
    })
  } finally {
    await cleanups.run()
  }
}
