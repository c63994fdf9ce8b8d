import type { BuiltIn } from './agent.ts'
import type { Arm, Experiment } from './experiment.ts'
import type { Server } from './server.ts'

export interface ResolvedArm extends Omit<Arm, 'server' | 'servers'> {
  /** By the names that the agent sees. A shell is one of them. */
  servers: Record<string, Server>
}

/** What every way of writing an experiment loads into: valid, with each short form written out. */
export interface ResolvedExperiment extends Omit<Experiment, 'arms' | 'attacks' | 'masks'> {
  arms: Record<string, ResolvedArm>
  masks?: RegExp[]
}

/** Where an experiment was found. */
export interface Origin {
  /** The experiment's file. */
  file: string
  /** How to load it again: its path from the root, or its name in a package. */
  source: string
  packaged: boolean
  /** The project's root, where `.env` and `artifacts/` are. */
  root: string
  /** The experiment's file if that is code, and the project's files that it imports. */
  code: string[]
}

export interface Definition extends Origin {
  experiment: ResolvedExperiment
}

export function hasServer({ servers }: Pick<ResolvedArm, 'servers'>): boolean {
  return Object.keys(servers).length > 0
}

/** Whether it has a server other than the one that stands for its shell. */
export function hasOwnServer({ servers }: Pick<ResolvedArm, 'servers'>): boolean {
  return Object.values(servers).some(({ shell }) => !shell)
}

/** The one place that says what makes an arm more than a baseline. */
export function isUnderTest(arm: ResolvedArm): boolean {
  return hasServer(arm) || arm.skills !== undefined
}

export function builtInsOf(arm: ResolvedArm): BuiltIn[] {
  return arm.builtIns ?? (isUnderTest(arm) ? ['Write'] : ['Read', 'Glob', 'Grep', 'Write'])
}

export const isExperimentFile = (file: string): boolean => /\.ya?ml$/i.test(file)

/** Whether the arms that have servers differ in what `read` says of those. */
export function differIn(arms: { servers: Record<string, Server> }[], read: (server: Server) => string): boolean {
  const kinds = arms.map(({ servers }) =>
    [
      ...new Set(
        Object.values(servers)
          .filter(({ shell }) => !shell)
          .map(read),
      ),
    ]
      .sort()
      .join(),
  )
  return new Set(kinds.filter(Boolean)).size > 1
}
