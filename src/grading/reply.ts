import type { Transcript } from '../agents/transcript.ts'

/** All the text of the model's last reply, without its reasoning. What it said before a call is no part of it. */
export function lastReply({ steps, turns }: Pick<Transcript, 'steps' | 'turns'>): string {
  const lastTurn = turns || steps.at(-1)?.turn
  const said = steps
    .slice(steps.findLastIndex(({ kind }) => kind === 'call') + 1)
    .flatMap((step) => (step.kind === 'message' && step.turn === lastTurn ? step.text : []))
  return withoutReasoning(said.join('\n'))
}

const TAG = '(?:think|thinking|thought|reasoning|scratchpad)'

/** How open models mark their reasoning, where the endpoint leaves it in the text. */
const REASONING = [
  new RegExp(`<(${TAG})>.*?</\\1>|\\[THINK\\].*?\\[/THINK\\]`, 'gis'),
  // The chat template may have written the opening tag, and the model may never have got to the closing one.
  new RegExp(`^.*(?<!\`)</${TAG}>`, 'is'),
  new RegExp(`^[ \\t]*<${TAG}>.*`, 'ims'),
  /^.*<\|channel\|>final<\|message\|>/s,
]

export function withoutReasoning(text: string): string {
  return REASONING.reduce((left, pattern) => left.replace(pattern, ''), text).trim()
}

/** What is inside a reply's last `<response>` element, or else all of it. */
export function answerIn(reply: string): string {
  return ([...reply.matchAll(/<response>((?:(?!<response>).)*?)<\/response>/gis)].at(-1)?.[1] ?? reply).trim()
}
