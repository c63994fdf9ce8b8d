import { describeIdle, findIdleRules, isMistaken } from '../analysis/variants.ts'
import { resultRulesOf } from '../core/variant.ts'
import type { Survey } from '../engine/gates/survey.ts'
import { type Document, figures, table, words } from '../report/document.ts'
import { UsageError } from '../system/errors.ts'
import { formatCount } from '../system/text/format.ts'
import { variantUseOf } from '../tools/mcp/variant/use.ts'
import type { AgentChange, Growth } from './against.ts'
import { describeGrowth, TITLES } from './document.ts'
import type { Profile } from './profile.ts'

/** A note for each of the variant's rules for results that no call put to the test. Throws for a field that is not there. */
export function checkResultRules({ arm, session }: Survey): string[] {
  const idle = findIdleRules(resultRulesOf(arm.variant ?? {}), variantUseOf(session.witnessed.exchanges))
  const mistakes = idle.filter(isMistaken)
  if (mistakes.length > 0) throw new UsageError(mistakes.map(describeIdle).join('\n'))
  return idle.map((one) => `${describeIdle(one)}${one.wasTried ? '' : ' To price it, add a call with --calls.'}`)
}

/** What a variant changes in the definitions, and in the results of the calls that were made. */
export function describeVariant(changes: AgentChange[], profile: Profile, limit: Growth | null, all = false): Document {
  const { opening, sections } = describeGrowth(changes, profile, limit, all)
  const results = profile.agents.map(({ name, servers }) => ({
    title: `Results on ${name}, in tokens`,
    parts: table(
      servers.flatMap(({ calls }) => calls),
      [
        words('Tool', ({ tool }) => tool),
        figures('Sent today', ({ sent, tokensBefore }) => (sent ? formatCount(tokensBefore ?? sent.tokens) : '')),
        figures('With the variant', ({ sent }) => (sent ? formatCount(sent.tokens) : '')),
        figures('The model gets', ({ shown }) => formatCount(shown.tokens)),
        words('Findings', ({ findings }) => findings.join(' ')),
      ],
    ),
  }))
  return {
    title: TITLES.variant,
    opening: [...opening, { kind: 'warnings', items: profile.notes }],
    sections: [...sections, ...results.filter(({ parts }) => parts.length > 0)],
  }
}
