import { fromReference } from '../../analysis/reference.ts'
import type { Summary } from '../../analysis/summary.ts'
import { labelled } from '../../analysis/wording.ts'
import type { Document } from '../document.ts'
import { tidy } from '../tidy.ts'
import { armSection, tokenSection } from './arms.ts'
import { comparisonSection, tierSection } from './comparisons.ts'
import { diagnosisSection } from './diagnosis.ts'
import { judgingSection } from './judging.ts'
import { latencySection } from './latency.ts'
import { opening } from './opening.ts'
import { paritySection } from './parity.ts'
import { replayOpening } from './replay.ts'
import { securitySection } from './security.ts'
import { leftOutSection, setupSection } from './setup.ts'
import { catalogChangeSection, tokenUseSection } from './token-use.ts'
import { variantSection } from './variants.ts'

/** What report.md and report.html both say. */
export function composeReport(summary: Summary): Document {
  const { title, opening, sections } = compose(fromReference(summary))
  return {
    title,
    opening: tidy(opening),
    sections: sections.map((section) => ({ ...section, parts: tidy(section.parts) })),
  }
}

function compose(summary: Summary): Document {
  if (summary.replay) {
    return {
      title: `${summary.experiment}: ${summary.runName} (a replay)`,
      opening: replayOpening(summary.replay, summary),
      sections: [...leftOutSection(summary), setupSection(summary)],
    }
  }
  return {
    title: labelled(`${summary.experiment}: ${summary.runName || 'unnamed run'}`, summary),
    opening: opening(summary),
    sections: [
      armSection(summary),
      ...diagnosisSection(summary),
      ...securitySection(summary),
      ...variantSection(summary),
      ...catalogChangeSection(summary),
      ...paritySection(summary),
      ...comparisonSection(summary),
      ...tierSection(summary),
      ...judgingSection(summary),
      tokenSection(summary),
      ...tokenUseSection(summary),
      latencySection(summary),
      ...leftOutSection(summary),
      setupSection(summary),
    ],
  }
}
