export interface Exit {
  code: number | null
  signal: string | null
  /** Why the process could not be started. */
  error: string | null
  /** The end of what it wrote to standard error. */
  stderr: string
}

/** How a process ended, as the end of a sentence, with its last words. */
export function describeExit({ code, signal, error, stderr }: Exit): string {
  const ending = error
    ? `could not be started (${error})`
    : signal
      ? `was ended by ${signal}`
      : `exited with code ${code}`
  const lastLines = stderr.trim().split('\n').slice(-15).join('\n')
  return lastLines ? `${ending}:\n${lastLines}` : ending
}
