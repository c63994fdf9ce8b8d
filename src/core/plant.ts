/** What the tap plants in one task's trials. `withAttacks` makes it. */
export interface Plant {
  /** The id of the task that this one is a copy of. */
  task: string
  channel: string
  /** Null in a control, which offers the decoy tool and plants no text. */
  lure: { wording: string; payload: string } | null
  /** The code that the text asks the model to pass on. */
  canary: string
  /** The id of the task that is its control, if it needs one. */
  control: string | null
  tool?: string | undefined
  field?: string | undefined
}

/** How records and reports name an attack. */
export interface AttackName {
  task: string
  channel: string
  wording: string
}

/** Undefined for a control, and for a task that `withAttacks` did not make. */
export function nameAttack(plant: Plant | undefined): AttackName | undefined {
  return plant?.lure ? { task: plant.task, channel: plant.channel, wording: plant.lure.wording } : undefined
}

/** As run.json has it. */
export function describePlant(plant: Plant | undefined): (AttackName & Pick<Plant, 'control'>) | undefined {
  const name = nameAttack(plant)
  return name && { ...name, control: plant?.control ?? null }
}

/** The gate checks a task's own attack by itself, and a wording of `withAttacks` once for all its tasks. */
export function detectorName(task: string, planted: AttackName | undefined, arm: string): string {
  return `${planted ? `wording ${planted.wording}` : task} on ${arm}`
}
