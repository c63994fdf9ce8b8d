import { defineService } from 'vitest-trials'
import type { BackEnd } from './back-ends/back-end.ts'

/** The GitHub that this run works on. Its code is loaded only when the run starts. */
export const github = defineService({
  name: 'github',
  start: async (context): Promise<BackEnd> => {
    const choice = context.choices.TRIALS_GITHUB
    if (choice === 'live') return (await import('./back-ends/live/live.ts')).startLive(context)
    if (choice === 'official') return (await import('./back-ends/official.ts')).startOfficial(context)
    return (await import('./back-ends/embedded.ts')).startEmbedded(context)
  },
})
