import type { Transcript } from '../../agents/transcript.ts'
import { withAsking } from '../../core/complete-task.ts'
import { toPattern } from '../../core/expected.ts'
import type { Task } from '../../core/task.ts'
import { answerIn, fitsPattern, lastReply } from '../../grading/reply.ts'

/** Plays the user of one trial: gives the next follow-up that fits the agent's last reply. One that does not is dropped. */
export function playUser(task: Task): ((transcript: Transcript) => string | undefined) | undefined {
  const left = task.followUps && [...task.followUps]
  if (!left) return undefined
  return (transcript) => {
    const reply = lastReply(transcript)
    // A question may stand outside the <response> that the prompt asked for.
    const fits = (when: string | RegExp): boolean =>
      [answerIn(reply), reply].some((text) => fitsPattern(text, toPattern(when)))
    const due = left.findIndex(({ when }) => when === undefined || fits(when))
    const next = due === -1 ? undefined : left.splice(0, due + 1).at(-1)
    return next && withAsking(next.say, task)
  }
}
