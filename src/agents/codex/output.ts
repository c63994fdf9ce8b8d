// What Codex writes around the output of a script or of a tool.

const HEADER = /^(?:Script [^\n]*\n)?Wall time:? [\d.]+ seconds\nOutput:\n{0,2}/

export const withoutHeader = (text: string): string => text.replace(HEADER, '')

export const hasFailed = (text: string): boolean => text.startsWith('Script failed')

/** The cell of a script that has not ended yet. */
export const runningCell = (text: string): string | undefined => /^Script running with cell ID (\S+)/.exec(text)?.[1]
