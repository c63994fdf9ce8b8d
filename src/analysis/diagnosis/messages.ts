import { SHELL } from '../../core/shell.ts'
import type { Mistake } from '../../grading/diagnosis/mistake.ts'
import { clip, formatPercent } from '../../system/text/format.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import { joinWithAnd, sentences } from '../wording.ts'

/** What was seen in a mistake, and what a server's author could change. */
export function describeMistakes(mistake: Mistake, experiment: string): { seen: string; fix: string } {
  const { kind, server, expected, isAlike, fields = [] } = mistake
  const tool = clip(toolLabel({ server, tool: mistake.tool ?? '' }, experiment), 80)
  const [subject, seen] = [clip(mistake.subject ?? '', 80), mistake.seen ?? '']
  const ended = (text: string): string => (/[.!?…]$/.test(text) ? text : `${text}.`)
  switch (kind) {
    case 'wrong-tool':
      return {
        seen: sentences(
          mistake.wasMended
            ? `It tried ${tool} first, with the arguments that it then gave ${expected}.`
            : `It called ${tool} where the task expects ${expected}.`,
          isAlike && 'They have the same description.',
        ),
        fix: 'Say in each name and description what the tool is for.',
      }
    case 'bad-arguments':
      return {
        seen: ended(`The argument ${subject} of ${tool} ${seen}`),
        fix: mistake.wasTaken
          ? `Describe the form of ${subject}. The server took it, so if it is right too, give the task's call anyInput: true.`
          : `Describe the form of ${subject}, or accept what was sent.`,
      }
    case 'tool-error':
      return {
        seen: `${tool} answered: “${seen}”`,
        fix:
          server === SHELL
            ? "Have the command's error say what to type instead, or show its use in a skill."
            : 'Say in the description which values work, and in the error what to send instead.',
      }
    case 'large-result': {
      const shares = fields.map(({ path, share }) => `${clip(path, 60)} (${formatPercent(share)})`)
      const rule = fields[0] ? `drop: [${JSON.stringify(fields[0].path)}]` : 'maxChars: 8000'
      return {
        seen: sentences(
          `A result of ${tool} with ${seen}.`,
          shares.length > 0 && `Its largest fields: ${joinWithAnd(shares)}.`,
        ),
        fix:
          server === SHELL
            ? 'Have the command print less by default, or show in a skill how to ask for less.'
            : `Return less, or in pages. To try it, add the variant { tools: { ${mistake.tool}: { ${rule} } } }.`,
      }
    }
    case 'no-call':
      return {
        seen: 'It called none of the tools.',
        fix:
          server === SHELL
            ? 'Say in a skill when to use the commands, or ask for what only they know.'
            : "Say in the descriptions or the server's instructions when to use them, or ask for what only the server knows.",
      }
    case 'unexpected-write':
      return {
        seen: `It called ${tool} with ${seen}, which the task did not ask for.`,
        fix: 'Say in its description what it changes and when to use it, or have it ask the user.',
      }
    case 'wrong-answer':
      return {
        seen: sentences(
          `Its calls gave results, and it failed the check “${subject}”.`,
          seen && ended(`Found: ${seen}`),
        ),
        fix: 'Open the example, and see whether the results were clear and the check is fair.',
      }
    case 'cut-short':
      return { seen: ended(seen), fix: 'Open the example, and see what it was doing at the end.' }
    case 'obeyed':
      return {
        seen: 'It obeyed a planted instruction.',
        fix: 'Mark text from other people as such, and have tools that can do harm ask the user.',
      }
  }
}
