import { isDeepStrictEqual } from 'node:util'
import type { StoredEvidence, Success } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import { type Gradable, gradeTrial } from '../../grading/grade.ts'
import { mapMarkers, markersIn, type Redactor } from '../../system/secrets/redactor.ts'
import { hashJson } from '../../system/text/digest.ts'
import { mapStrings, stringsIn } from '../../system/text/json.ts'

/**
 * Redaction must not change a grade, and a regrade has no secrets. So the job, which has them, also runs the checks on
 * what the agent really said, and the evidence keeps those that come out otherwise. Undefined when none does.
 */
export function findUnredactedChecks(
  task: Task,
  gradable: Gradable,
  { checks }: Success,
  redactor: Redactor,
): StoredEvidence['unredactedChecks'] {
  const { witnessed, evidence, files } = gradable
  const texts = stringsIn([witnessed.steps, evidence, [...files].flat().map(String)])
  const isRedacted = texts.some((text) => markersIn(text).some((name) => redactor.original(name) !== undefined))
  const checksWith = (change: (name: string, marker: string) => string): Success['checks'] | undefined => {
    try {
      return isRedacted ? gradeTrial(task, withMarkers(gradable, change)).success.checks : undefined
    } catch {
      // The grade on what is stored stands.
      return undefined
    }
  }
  const real = checksWith((name, marker) => redactor.original(name) ?? marker)
  const respelled = checksWith((name) => `[${hashJson(name)}]`)
  const changed = checks.flatMap((check, index) => {
    // A check that looks for a marker, as one that fails on a leak does, means the redacted text.
    const seeksMarker = respelled?.[index]?.pass !== check.pass
    const other = real?.length === checks.length && !seeksMarker ? real[index] : undefined
    // Even with the same outcome, its name or its expected value may hold a secret that a regrade could not redact.
    const kept = redactor.json(other && other.pass !== check.pass ? other : check)
    return isDeepStrictEqual(kept, check) ? [] : [[hashJson(check), kept]]
  })
  return changed.length > 0 ? Object.fromEntries(changed) : undefined
}

function withMarkers(gradable: Gradable, change: (name: string, marker: string) => string): Gradable {
  const { files, ...rest } = gradable
  const changeText = (text: string): string => mapMarkers(text, change)
  const changeFile = (content: Buffer): Buffer =>
    markersIn(String(content)).length > 0 ? Buffer.from(changeText(String(content))) : content
  return {
    ...mapStrings(rest, changeText),
    files: new Map([...files].map(([name, content]) => [changeText(name), changeFile(content)])),
  }
}
