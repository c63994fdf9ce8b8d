import { z } from 'zod'
import { recordFields } from '../core/record.ts'
import { upgradeFormat1 } from './older/format-1.ts'
import { upgradeFormat2 } from './older/format-2.ts'

/** Compiled, since a report or a regrade checks every record of a run, and lazily, since a new run reads none. */
export const recordSchema = z.preprocess(
  (value) => upgradeFormat2(upgradeFormat1(value)),
  z.lazy(() => z.compile(recordFields)),
)
