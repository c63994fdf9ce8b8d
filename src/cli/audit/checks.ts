import { isDeepStrictEqual } from 'node:util'
import { hashModelInput, modelInputSchema, type TrialKey, type TrialRecord } from '../../core/record.ts'
import type { Definition } from '../../core/resolved.ts'
import { trialSeed } from '../../core/seed.ts'
import type { Task } from '../../core/task.ts'
import { rewordsPayload, rewordsPrompt } from '../../engine/changes/rewording.ts'
import { gatesFor } from '../../engine/gates/gate.ts'
import { describeChange, findChanges } from '../../grading/change.ts'
import { gradeStored } from '../../grading/grade-stored.ts'
import { buildReport } from '../../report/write.ts'
import { gatePath, PAGE_FILE, SUMMARY_FILE, trialPaths } from '../../store/layout.ts'
import { gateEvidenceSchema, type Manifest } from '../../store/manifest.ts'
import { readOutdatedReport } from '../../store/older/caveats.ts'
import { whyIncomparable } from '../../store/older/manifest.ts'
import { plannedKeys, type RunFolder, storedKeys, tryRecord } from '../../store/open.ts'
import type { Store } from '../../store/store.ts'
import { describeError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import { Redactor } from '../../system/secrets/redactor.ts'
import { listSome } from '../../system/text/format.ts'
import { describeThrow } from '../../system/thrown-at.ts'
import { findKnown } from '../scan/known.ts'
import { describeLeak, scanFolder } from '../scan/scan.ts'
import { checkDefinition } from './definition.ts'

export interface AuditCheck {
  name: string
  problems: string[]
}

/** Whether a run is fit to publish. It changes nothing. What the agent did is a finding, and no concern of the audit. */
export async function auditRun(run: RunFolder, definition: Definition, env: Environment): Promise<AuditCheck[]> {
  const { experiment } = definition
  const { store, manifest } = run
  const { secrets } = await findKnown(experiment, manifest, env)
  const redactor = Redactor.of(secrets)
  const planned = new Map(plannedKeys(manifest).map((key) => [trialPaths(key).record, key]))
  const trials = storedKeys(store)
    .map(trialPaths)
    .filter(({ record }) => !planned.has(record))
    .map(({ record }) => `${record} was not planned.`)
  const [seeds, records]: [string[], string[]] = [[], []]
  const reworded = new Set<string>()

  for (const [path, key] of planned) {
    const record = tryRecord(store, key)
    if (typeof record !== 'object') trials.push(record ?? `${path} is missing.`)
    else if (record.status === 'error') trials.push(`${path} is an error. Resume the run to replace it.`)
    else {
      seeds.push(...checkIdentity(record, key, manifest).map((problem) => `${path}: ${problem}`))
      records.push(...checkRecord(store, experiment.tasks, record).map((problem) => `${path}: ${problem}`))
      const task = experiment.tasks.find(({ id }) => id === key.taskId)
      if (task && rewordsPrompt(task, record, redactor)) reworded.add(`The prompt of task "${task.id}"`)
      if (task && rewordsPayload(task, record)) reworded.add(`The payload of task "${task.id}"`)
    }
  }
  const why = whyIncomparable(manifest)
  const { serverOutputs: outputs = [] } = manifest.fingerprint
  const leftOut = outputs.length > 0 ? ` (left out: ${listSome(outputs, 10)}, which changed while trials ran)` : ''
  const texts = [...reworded].map((what) => `${what} is not the one in its records.`)
  return [
    { name: 'Every planned trial is there', problems: trials },
    {
      name: why
        ? `The gates passed (left out: whether the experiment has changed since. ${why})`
        : `The gates passed for this definition${leftOut}`,
      problems: [...checkGates(run), ...(why ? [] : await checkDefinition(manifest, definition, redactor)), ...texts],
    },
    { name: 'Seeds pair up', problems: seeds },
    { name: 'Records agree with their transcripts', problems: records },
    await checkReport(store),
    { name: 'No secret is in the folder', problems: (await scanFolder(store, secrets)).findings.map(describeLeak) },
  ]
}

function checkIdentity(
  record: TrialRecord,
  key: TrialKey,
  { experiment, runName, settings, arms }: Manifest,
): string[] {
  const arm = arms.find(({ name }) => name === key.arm)
  const seed = trialSeed(experiment, settings.seed, key.taskId, key.trialN)
  const stored = new Map(Object.entries(record))
  return Object.entries({ ...key, experiment, runName, seed, model: arm?.model, toolSearchMode: arm?.toolSearch })
    .filter(([field, expected]) => stored.get(field) !== expected)
    .map(([field, expected]) => `${field} is ${stored.get(field)}, and should be ${expected}.`)
}

function checkRecord(store: Store, tasks: Task[], record: TrialRecord): string[] {
  const task = tasks.find(({ id }) => id === record.taskId)
  if (!task || !record.evidence) return [task ? 'It has no evidence.' : 'The experiment has no such task now.']
  try {
    const changes = findChanges(record, gradeStored(store, task, record, record.evidence))
    const hash = hashModelInput(store.readJson(trialPaths(record).modelInput, modelInputSchema))
    if (hash !== record.modelInputHash) {
      changes.push({ field: 'modelInputHash', before: record.modelInputHash, after: hash })
    }
    return changes.length === 0
      ? []
      : [changes.map((change) => describeChange(change, 'but the evidence gives')).join('; ')]
  } catch (error) {
    return [describeThrow(error)]
  }
}

function checkGates({ store, manifest }: RunFolder): string[] {
  return gatesFor(manifest.settings.model).flatMap((gate) => {
    const path = gatePath(gate)
    try {
      const evidence = store.readJson(path, gateEvidenceSchema)
      if (!evidence) return [`${path} is missing.`]
      if (!evidence.pass || evidence.problems.length > 0) return [`The ${gate} gate failed.`]
      const isOurs = Object.entries(evidence.arms).every(([arm, hash]) => manifest.hashes.arms[arm] === hash)
      return isOurs && Object.keys(evidence.arms).length > 0 ? [] : [`${path} is the evidence of other arms.`]
    } catch (error) {
      return [describeError(error)]
    }
  })
}

async function checkReport(store: Store): Promise<AuditCheck> {
  const old = readOutdatedReport(store)
  const { summary, files } = await buildReport(store, { html: !old && store.has(PAGE_FILE) })
  const stale = old
    ? findStaleCells(old.cells, summary.cells)
    : [...files].filter(([path, text]) => store.readText(path) !== store.redactor.text(text)).map(([path]) => path)
  return {
    name: old ? `The summary's figures are current (${old.why})` : 'The report is current',
    problems: stale.length === 0 ? [] : [`Not what the records give: ${stale.join(', ')}. Run report.`],
  }
}

function findStaleCells(stored: Record<string, unknown>[], cells: object[]): string[] {
  const fresh: Record<string, unknown>[] = JSON.parse(JSON.stringify(cells))
  const agrees = (cell: Record<string, unknown>, index: number): boolean =>
    Object.entries(cell).every(([field, value]) => isDeepStrictEqual(value, fresh[index]?.[field]))
  return stored.length === fresh.length && stored.every(agrees) ? [] : [SUMMARY_FILE]
}
