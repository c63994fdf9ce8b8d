import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SCRIPTED } from '../../definition/script.ts'
import type { Workspace } from '../../process/workspace.ts'
import type { PlannedArm } from '../../run/matrix.ts'
import type { Transcript } from '../transcript.ts'
import { TOOL_SEARCH } from './tool-names.ts'

/**
 * Where the CLI is to write its debug log, if the trial needs one. In the automatic modes its stream looks the same
 * whether or not it defers tools, and the requests to a live model are not ours to see.
 */
export function debugLogOf({ model, toolSearch }: PlannedArm, { root }: Workspace): string | null {
  return model === SCRIPTED || toolSearch === 'true' || toolSearch === 'false' ? null : join(root, 'debug.log')
}

/** Whether a live model's tools were deferred; null when nothing shows it. */
export function readDeferral(
  { start }: Transcript,
  arm: PlannedArm,
  workspace: Workspace,
  alwaysLoad: boolean,
): boolean | null {
  if (!start) return null
  if (!arm.server || alwaysLoad || !start.tools.includes(TOOL_SEARCH)) return false
  const file = debugLogOf(arm, workspace)
  if (file === null) return arm.toolSearch === 'true' ? true : null
  const log = existsSync(file) ? readFileSync(file, 'utf8') : ''
  if (/\] Dynamic tool loading: \d+\/[1-9]/.test(log)) return true
  return /\] (Auto t|T)ool search disabled/.test(log) ? false : null
}
