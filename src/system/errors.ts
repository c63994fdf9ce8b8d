/** A mistake in a definition, a setting or the set-up. Its message names the cause and the fix, and needs no stack. */
export class UsageError extends Error {
  override name = 'UsageError'

  constructor(message: string) {
    super(message)
    this.stack = `${this.name}: ${message}`
  }
}

/** Nothing more can be stored, so the run stops. */
export class DiskFullError extends UsageError {
  /** All that is left of its class once it has come from a worker. */
  static readonly NAME = 'DiskFullError'
  override name = DiskFullError.NAME
}

/** What to tell the user, if this error or its cause is a lack of room in `folder`. */
export function describeFullDisk(error: unknown, folder: string): string | null {
  if (error instanceof DiskFullError) return error.message
  const reasons = {
    ENOSPC: 'the disk is full',
    EDQUOT: 'the disk quota is used up',
    EFBIG: 'a file is over the limit on size',
  }
  const [, reason] = Object.entries(reasons).find(([code]) => hasCode(error, code)) ?? []
  if (reason) return `Cannot write to ${folder}: ${reason}. Make room, and try again.`
  return error instanceof Error && error.cause ? describeFullDisk(error.cause, folder) : null
}

/** The text of anything thrown, with its causes: `fetch` keeps the useful part there. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const cause = error.cause === undefined ? '' : describeError(error.cause)
  return error.message.includes(cause) ? error.message : `${error.message} (${cause})`
}

/** Whether a system call failed with this code, such as `ENOENT`. */
export function hasCode(error: unknown, code: string): boolean {
  return typeof error === 'object' && error !== null && 'code' in error && error.code === code
}

/** A task's `agentEnv` names a variable that the agent's program must get from the run. */
export function refusePinned(name: string): UsageError {
  return new UsageError(`agentEnv sets ${name}, which the run pins. Remove it, or put it in the server's env.`)
}
