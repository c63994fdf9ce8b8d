import { z } from 'zod'
import { recordFields, workMsOf } from '../core/record.ts'
import { isObject } from '../system/text/json.ts'
import { upgradeFormat1 } from './older/format-1.ts'
import { upgradeFormat2 } from './older/format-2.ts'

/** Compiled, since a report or a regrade checks every record of a run, and lazily, since a new run reads none. */
export const recordSchema = z.preprocess(
  (value) => withWorkMs(upgradeFormat2(upgradeFormat1(value))),
  z.lazy(() => z.compile(recordFields)),
)

/** It follows from two fields that every record has, and older records lack it. */
function withWorkMs(record: unknown): unknown {
  if (!isObject(record) || !isObject(record.metrics)) return record
  const { wallClockMs, startupMs } = record.metrics
  const isKnown = typeof wallClockMs === 'number' && typeof startupMs === 'number'
  return { ...record, metrics: { ...record.metrics, workMs: isKnown ? workMsOf({ wallClockMs, startupMs }) : null } }
}
