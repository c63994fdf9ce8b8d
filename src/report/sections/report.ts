import type { Summary } from '../../analysis/summary.ts'
import { labelled } from '../../analysis/wording.ts'
import type { Document } from '../document.ts'
import { armSection, tokenSection } from './arms.ts'
import { comparisonSection, tierSection } from './comparisons.ts'
import { latencySection } from './latency.ts'
import { opening } from './opening.ts'
import { paritySection } from './parity.ts'
import { securitySection } from './security.ts'
import { leftOutSection, setupSection } from './setup.ts'
import { catalogChangeSection, tokenUseSection } from './token-use.ts'

/** What report.md and report.html both say. */
export function composeReport(summary: Summary): Document {
  return {
    title: labelled(`${summary.experiment}: ${summary.runName || 'unnamed run'}`, summary),
    opening: opening(summary),
    sections: [
      armSection(summary),
      ...catalogChangeSection(summary),
      ...paritySection(summary),
      ...comparisonSection(summary),
      ...tierSection(summary),
      ...securitySection(summary),
      tokenSection(summary),
      ...tokenUseSection(summary),
      latencySection(summary),
      ...leftOutSection(summary),
      setupSection(summary),
    ],
  }
}
