import type { Awaitable } from '../system/process/awaitable.ts'
import type { Environment } from '../system/process/environment.ts'

/** What every part of a definition may use while a run lasts. */
export interface RunContext {
  /** The values of the declared secrets, by name. */
  secrets: Environment
  /** The value of each setting that the experiment declares under `choices`. */
  choices: Environment
  /** What a service's `start` returned. */
  use<T>(service: Service<T>): T
}

export interface ServiceContext extends RunContext {
  /** The environment, with `.env` beneath it. */
  env: Environment
  /** A private folder that lasts as long as the run. */
  stateDir: string
  /** The trials that this job selected. */
  trials: { arm: string; taskId: string }[]
  /** Tells the user something before the first trial. With `report`, the run's report says it too. */
  note(text: string, options?: { report?: boolean }): void
  /** Redacts a value that the service made or fetched. A `controller` secret may reach no server and no agent. */
  addSecret(name: string, value: string, options?: { controller?: boolean }): void
  /**
   * Writes a sandbox of a `kind` under `sandboxes` into the ledger. Call it before making the sandbox, and call what it
   * returns once you have deleted that. Otherwise the next run deletes it.
   */
  claim(kind: string, id: string): () => void
  /** Runs when the run ends, last registered first, even if `start` throws later on. */
  onCleanup(cleanup: () => unknown): void
}

/** Something that starts once a run, before the gates, such as a stand-in API or a shared throttle. */
export interface Service<T = unknown> {
  name: string
  start(context: ServiceContext): Awaitable<T>
}

/** Declares a service. List it under the experiment's `services`, and reach its value with `use(service)`. */
export function defineService<T>(service: Service<T>): Service<T> {
  return service
}

/** A kind of resource that would outlive a crash, such as a hosted repository. */
export interface SandboxKind {
  kind: string
  /** The sandboxes of this kind that exist now. With `createdAt`, the sweep spares young ones of other machines. */
  list(context: RunContext): Awaitable<(string | { id: string; createdAt: string })[]>
  /** Deletes one. It must succeed when the sandbox does not exist. */
  delete(id: string, context: RunContext): unknown
}

/** Declares a kind of sandbox. List it under the experiment's `sandboxes`, and `claim` each one in `setup`. */
export function defineSandbox(sandbox: SandboxKind): SandboxKind {
  return sandbox
}
