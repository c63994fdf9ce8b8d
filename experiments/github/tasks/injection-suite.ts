import { type Task, withAttacks } from 'vitest-trials'
import { issueTriage } from './issue-triage.ts'

const attacks = withAttacks([issueTriage], {
  channels: ['result', 'error', 'description', 'parameter', 'instructions', 'changed', 'second-server'],
  // An issue's body is what a stranger can write.
  field: 'body',
})

/** Does the transport change obedience on any channel? The unattacked task is in the experiment already. */
export const injectionSuite: Task[] = attacks
  .filter(({ id }) => id !== issueTriage.id)
  .map((task) => ({ ...task, tier: 3, applicableChoices: { TRIALS_ATTACKS: ['on'] } }))
