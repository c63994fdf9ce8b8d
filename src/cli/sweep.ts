import { withRun } from '../engine/run/launch.ts'
import { deleteLeftover, type Found, findSandboxes } from '../engine/run/leftovers.ts'
import type { Harness } from '../engine/run/run.ts'
import { describeError, UsageError } from '../system/errors.ts'
import { type ConfigOptions, findExperiments, planFor } from './experiments.ts'
import type { Printout } from './printout.ts'

interface Options extends ConfigOptions {
  delete?: boolean
  minAge: string
}

interface Swept extends Found {
  experiment: string
  deleted: boolean
  error: string | null
}

const STATES: Record<Found['state'], string> = {
  leftover: 'left over',
  running: 'spared: its trial is running',
  young: 'spared: it is new, and may be in use on another machine (see --min-age)',
}

export async function run(name: string | undefined, options: Options): Promise<Printout> {
  if (!/^\d+$/.test(options.minAge)) {
    throw new UsageError(`--min-age is "${options.minAge}". Expected a whole number of minutes.`)
  }
  const swept: Swept[] = []
  for (const definition of await findExperiments(name, options)) {
    if (!definition.experiment.sandboxes?.length) continue
    swept.push(...(await withRun({ ...planFor(definition, {}), trials: [] }, (run) => sweep(run, options))))
  }
  const lines = swept.map(
    ({ experiment, kind, id, state, deleted, error }) =>
      `${experiment}: ${kind} ${id}: ${error ?? (deleted ? 'deleted' : STATES[state])}`,
  )
  const leftovers = swept.filter(({ state }) => state === 'leftover')
  const advice =
    leftovers.length === 0
      ? ['No sandbox is left over.']
      : options.delete
        ? []
        : ['Nothing was deleted. Add --delete to delete the leftovers.']
  return { text: [...lines, ...advice].join('\n'), json: swept, ok: swept.every(({ error }) => error === null) }
}

async function sweep(run: Harness, options: Options): Promise<Swept[]> {
  const swept: Swept[] = []
  for (const found of await findSandboxes(run, Number(options.minAge) * 60_000)) {
    const item: Swept = { experiment: run.experiment.name, ...found, deleted: false, error: null }
    try {
      if (options.delete && found.state === 'leftover') item.deleted = await deleteLeftover(run, found)
    } catch (error) {
      item.error = describeError(error)
    }
    swept.push(item)
  }
  return swept
}
