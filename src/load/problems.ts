import { least } from 'd3-array'
import { z } from 'zod'
import { UsageError } from '../system/errors.ts'
import { clip } from '../system/text/format.ts'

export type FieldPath = (string | number)[]

/** A mistake in one field of what a user wrote. */
export interface Problem {
  path: FieldPath
  message: string
}

/** Thrown with a path from the value at hand. Each caller that knows where that value stands adds to it. */
export class FieldError extends UsageError implements Problem {
  readonly path: FieldPath

  constructor(path: FieldPath, message: string) {
    super(message)
    this.path = path
  }

  /** Gives the mistakes that `work` finds their place. */
  static at<T>(path: FieldPath, work: () => T): T {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof UsageError)) throw error
      throw new FieldError([...path, ...(error instanceof FieldError ? error.path : [])], error.message)
    }
  }
}

/** A schema's complaints. Unknown fields come first, since a mistyped one is often the cause of the others. */
export function problemsOf(issues: z.core.$ZodIssue[], above: FieldPath = []): Problem[] {
  const isUnknown = ({ code }: z.core.$ZodIssue): boolean => code === 'unrecognized_keys'
  return [...issues.filter(isUnknown), ...issues.filter((issue) => !isUnknown(issue))].flatMap((issue) => {
    const path = [...above, ...issue.path.map((part) => (typeof part === 'number' ? part : String(part)))]
    if (issue.code === 'unrecognized_keys') {
      const messages = issue.message.split('\n')
      return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }))
    }
    // Of a union's forms, the user meant the one that is of the right type and has the least wrong with it.
    const forms = issue.code === 'invalid_union' ? issue.errors : []
    const fitting = forms.filter((form) => form.every((one) => one.path.length > 0 || isUnknown(one)))
    const meant = least(fitting, ({ length }) => length)
    if (meant) return problemsOf(meant, path)
    const message = (issue.code === 'invalid_key' && issue.issues[0]?.message) || issue.message
    // A server's settings and a list of secrets may hold a secret.
    const isShown = typeof issue.input === 'string' && !path.some((part) => /secrets|^servers?$/i.test(String(part)))
    return {
      path,
      message: `${z.core.toDotPath(path) || 'The experiment'}${isShown ? ` is ${JSON.stringify(clip(String(issue.input), 80))}` : ''}: ${message}`,
    }
  })
}
