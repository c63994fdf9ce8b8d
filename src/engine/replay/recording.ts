import { statSync } from 'node:fs'
import { join } from 'node:path'
import { groups, sum } from 'd3-array'
import { callsOf, followUpsOf } from '../../agents/transcript.ts'
import type { TrialRecord } from '../../core/record.ts'
import { RECORDING_FILE, type RecordedTrial, type Recording, recordingSchema } from '../../core/recording.ts'
import { joinWitnesses, unshownText } from '../../grading/witnesses.ts'
import { openRun, plannedKeys, tryRecord } from '../../store/open.ts'
import { readRun } from '../../store/read/run.ts'
import type { Store } from '../../store/store.ts'
import { eventsPath, readTranscript, readWitnesses } from '../../store/transcripts.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import { parseJson } from '../../system/text/json.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { ToolDefinition } from '../../tools/mcp/tool-changes.ts'
import { hashDefinitions } from '../../tools/mcp/tool-changes.ts'
import { definitionsByArm } from '../gates/definitions.ts'
import { hashMedia } from './media.ts'

/** From a run folder, a recording, or a folder that holds one. */
export function readRecording(path: string): Recording {
  if (!statSync(path, { throwIfNoEntry: false }))
    throw new UsageError(`There is no run folder or recording at ${shortPath(path)}.`)
  const file = [path, join(path, RECORDING_FILE)].find(isFile)
  if (file === undefined) return recordRun(path)
  const { data } = recordingSchema.safeParse(parseJson(readSavedText(file)))
  if (data) return data
  throw new UsageError(
    `${shortPath(file)} is not a recording. Make one with: npx vitest-trials record RUN_FOLDER ${RECORDING_FILE}`,
  )
}

function recordRun(dir: string): Recording {
  const { store, manifest } = openRun(dir)
  if (manifest.replay)
    throw new UsageError(`${shortPath(dir)} is itself a replay. Name the run "${manifest.replay.run}" that it played.`)
  const keys = plannedKeys(manifest)
  const trials = keys.flatMap((key) => {
    const record = tryRecord(store, key)
    return typeof record === 'object' && record.status === 'completed' && record.cause === null
      ? recordTrial(store, record)
      : []
  })
  if (trials.length === 0)
    throw new UsageError(`No trial in ${shortPath(dir)} ended by itself, so there is nothing to play.`)
  const { model, seed, toolSearch, choices } = manifest.settings
  const byArm = <T>(read: (tools: ToolDefinition[]) => T): Record<string, T> =>
    Object.fromEntries([...definitions].map(([arm, tools]) => [arm, read(tools)]))
  const definitions = definitionsByArm(readRun(store))
  return {
    recordingVersion: 1,
    experiment: manifest.experiment,
    run: manifest.runName,
    model,
    seed,
    toolSearch,
    choices,
    agents: Object.fromEntries(manifest.arms.map(({ name, agent }) => [name, agent])),
    definitionTokens: byArm((tools) => sum(tools, ({ tokens }) => tokens)),
    definitionHashes: byArm(hashDefinitions),
    leftOut: keys.length - trials.length,
    trials,
  }
}

function recordTrial(store: Store, record: TrialRecord): RecordedTrial {
  const { arm, taskId, trialN, evidence, success, metrics } = record
  const transcript = readTranscript(store, record)
  if (!transcript?.end)
    throw new UsageError(`${shortPath(store.dir, eventsPath(record))} is missing or cut short. Restore it.`)
  const { calls } = joinWitnesses(transcript, readWitnesses(store, record).wire)
  const cut = new Map(calls.map((call) => [call.id, unshownText(call)]))
  const media = new Map(calls.map((call) => [call.id, call.sent && hashMedia(call)]))
  const measured = new Map(metrics.toolCalls.map((call) => [call.id, call]))
  const replies = groups(transcript.steps, ({ turn }) => turn).map(([, steps]) => ({
    says: steps.flatMap((step) => (step.kind === 'message' ? step.text : [])),
    followUp: followUpsOf({ steps })[0],
    calls: callsOf({ ...transcript, steps }).map(({ id, server, tool, input, result }) => ({
      server,
      tool: measured.get(id)?.tool ?? tool,
      input,
      wireMs: measured.get(id)?.wireMs ?? null,
      sent: cut.get(id),
      media: media.get(id),
      result: result && { text: result.text, isError: result.isError },
    })),
  }))
  return {
    arm,
    taskId,
    trialN,
    at: record.timestamp,
    prompt: evidence?.prompt ?? '',
    replies,
    checks: Object.fromEntries(success.checks.map(({ name, pass }) => [name, pass])),
  }
}
