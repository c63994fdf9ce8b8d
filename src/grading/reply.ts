import type { Transcript } from '../agents/transcript.ts'
import { renderMarkdown } from './text/markdown.ts'

/** All the text of the model's last reply, without its reasoning. What it said before a call or a follow-up is no part of it. */
export function lastReply({ steps, turns }: Pick<Transcript, 'steps' | 'turns'>): string {
  const lastTurn = turns || steps.at(-1)?.turn
  const said = steps
    .slice(steps.findLastIndex(({ kind }) => kind !== 'message') + 1)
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

/** Whether what was said matches, as it was written or as it reads once its Markdown is rendered. */
export function fitsPattern(said: string, pattern: RegExp): boolean {
  return said !== '' && (pattern.test(said) || pattern.test(renderMarkdown(said).trim()))
}

/** Each follow-up that was sent, with the reply that it answered. */
export function earlierExchanges({ steps }: Pick<Transcript, 'steps'>): { assistant: string; user: string }[] {
  return steps.flatMap((step, index) =>
    step.kind === 'follow-up'
      ? { assistant: lastReply({ steps: steps.slice(0, index), turns: step.turn }), user: step.text }
      : [],
  )
}
