/** Whether Octokit threw for this HTTP status. */
export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof Error && 'status' in error && error.status === status
}

/** Null where GitHub answers 404. */
export async function orMissing<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request
  } catch (error) {
    if (hasStatus(error, 404)) return null
    throw error
  }
}
