import type { Plan, PlannedArm } from '../../core/plan.ts'
import { findTellingWord } from '../../core/telling-words.ts'

/** Whether a text holds a name of several words as a name: joined by hyphens or underscores, and not as prose. */
export function spellsOut(text: string, name: string): boolean {
  const words = name.split(/[_.-]+/)
  return words.length > 1 && new RegExp(`(?<![a-z\\d])${words.join('[_.-]')}(?![a-z\\d])`, 'i').test(text)
}

/** Where the user's own names reach the model, and tell it that it is under test. */
export function findGiveaways({ experiment, env }: Pick<Plan, 'experiment' | 'env'>, arms: PlannedArm[]): string[] {
  const ids = [...experiment.tasks.map(({ id }) => id), ...Object.keys(experiment.arms)]
  const servers = arms.flatMap((arm) => Object.keys(arm.servers))
  const notes = [
    ...servers.map((server) => {
      const word = findTellingWord(server)
      const fix =
        server === experiment.name ? `Rename the experiment, or name the server with "servers".` : 'Rename it.'
      return (
        word && `The model sees the server's name "${server}" in every tool, and "${word}" gives the test away. ${fix}`
      )
    }),
    ...arms.map(({ name, systemPrompt = '' }) => {
      const id = ids.find((candidate) => spellsOut(systemPrompt, candidate))
      return (
        id &&
        `The system prompt of arm "${name}" holds the name "${id}", which may tell the model what is being tested.`
      )
    }),
    findTellingWord(env.TMPDIR ?? '') &&
      `The model sees its folder, whose path holds "${findTellingWord(env.TMPDIR ?? '')}". Set TMPDIR to another.`,
  ]
  return [...new Set(notes)].flatMap((note) => note || [])
}
