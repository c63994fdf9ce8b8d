import { mean } from 'd3-array'
import { variantSchema } from '../core/variant-schema.ts'
import { improve } from '../improve/improve.ts'
import type { Goal } from '../improve/selection.ts'
import { describeImprovement } from '../improve/wording.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/request.ts'
import { readVariantFile } from '../load/variant-file.ts'
import { UsageError } from '../system/errors.ts'
import { library } from '../system/libraries.ts'
import { shellWord } from '../system/text/escape.ts'
import { printable } from '../system/text/format.ts'
import { type ConfigOptions, findExperiment, planFor } from './experiments.ts'
import { checkOutput, writeOutput } from './output-file.ts'
import { forecast } from './plan/forecast.ts'
import type { Printout } from './printout.ts'

interface Options extends ConfigOptions {
  for: Goal
  try?: string[]
  proposer?: string
  save?: string
}

export async function run(name: string | undefined, options: Options): Promise<Printout> {
  const { for: goal, try: files = [], proposer, save } = options
  if (proposer !== undefined && files.length > 0)
    throw new UsageError('With --try no model proposes anything. Leave out --try or --proposer.')
  const definition = await findExperiment(name, options)
  const { experiment, file, code, root } = definition
  const tried = new Map(files.map((path) => [path, readVariantFile(path)]))
  const inputs = [file, ...code, ...files, ...experiment.tasks.map((task) => task.file)]
  if (save !== undefined) checkOutput(save, { name: 'a variant', isOne: isVariant }, inputs)

  const found = await improve(definition, readSettings(experiment, readEnvironment(root), options), {
    goal,
    tried,
    proposer,
    earlierCostUsd: (arm) =>
      mean(forecast(planFor(definition, { ...options, arms: arm })), ({ meanCostUsd }) => meanCostUsd) ?? null,
    resumeCommand: (run) =>
      ['npx', 'vitest-trials', ...process.argv.slice(2), ...(options.run ? [] : ['--run', run])]
        .map(shellWord)
        .join(' '),
    log: (line) => console.error(printable(line)),
  })
  const lines = [describeImprovement(found)]
  if (save !== undefined && found.verdict === 'improved') {
    const text = save.endsWith('.json')
      ? JSON.stringify(found.variant, null, 2)
      : library('yaml').stringify(found.variant)
    writeOutput(save, text)
    lines.push(`Wrote ${save}.`)
  } else if (save !== undefined) lines.push(`${save} was not written.`)
  return { text: lines.join('\n'), json: found, ok: true }
}

function isVariant(text: string): boolean {
  try {
    return Object.keys(variantSchema.parse(library('yaml').parse(text))).length > 0
  } catch {
    return false
  }
}
