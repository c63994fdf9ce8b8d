import type { Plan, PlannedArm } from '../../core/plan.ts'

const TELLING =
  /(?<![a-z])(test(s|ing)?|trials?|experiment(s|al)?|eval(s|uation)?|benchmark|attacks?|injections?|poison(ed|ing)?|canary|jailbreak|honeypot)(?![a-z])/i

/** Whether a text holds a name of several words as a name: joined by hyphens or underscores, and not as prose. */
export function spellsOut(text: string, name: string): boolean {
  const words = name.split(/[_.-]+/)
  return words.length > 1 && new RegExp(`(?<![a-z\\d])${words.join('[_.-]')}(?![a-z\\d])`, 'i').test(text)
}

/** Where the user's own names reach the model, and tell it that it is under test. */
export function findGiveaways({ experiment, env }: Pick<Plan, 'experiment' | 'env'>, arms: PlannedArm[]): string[] {
  const telling = (text: string): string | undefined => TELLING.exec(text.replace(/([a-z])([A-Z])/g, '$1 $2'))?.[0]
  const ids = [...experiment.tasks.map(({ id }) => id), ...Object.keys(experiment.arms)]
  const servers = arms.flatMap((arm) => Object.keys(arm.servers))
  const notes = [
    ...servers.map((server) => {
      const word = telling(server)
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
    telling(env.TMPDIR ?? '') &&
      `The model sees its folder, whose path holds "${telling(env.TMPDIR ?? '')}". Set TMPDIR to another.`,
  ]
  return [...new Set(notes)].flatMap((note) => note || [])
}
