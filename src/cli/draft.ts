import { type Draft, draft } from '../improve/draft.ts'
import { describeSpend } from '../improve/spend.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/request.ts'
import { UsageError } from '../system/errors.ts'
import { library } from '../system/libraries.ts'
import { sha256 } from '../system/text/digest.ts'
import { excerpt, oneLine, plural, printable } from '../system/text/format.ts'
import { type ConfigOptions, findExperiment } from './experiments.ts'
import { readCount } from './flags.ts'
import { checkOutput, writeOutput } from './output-file.ts'
import { indent, type Printout } from './printout.ts'

/** An experiment that has no tasks yet must load, and those that it has play no part. */
const WITHOUT_TASKS = {
  tasks: [{ id: 'none', prompt: 'None.', contains: 'none' }],
  attacks: undefined,
  expect: undefined,
}

/** The last line of a draft, by which one that has been edited is told from one that may be replaced. */
const sealOf = (text: string): string => `# draft ${sha256(text).slice(0, 12)}\n`
const isUnedited = (text: string): boolean => text.endsWith(sealOf(text.slice(0, -sealOf('').length)))

export async function run(
  name: string | undefined,
  options: ConfigOptions & { count: string; save: string },
): Promise<Printout> {
  const [count, save] = [readCount('--count', options.count, 20), options.save]
  if (!/\.ya?ml$/i.test(save)) throw new UsageError(`--save is "${save}". Expected a YAML file, such as tasks.yaml.`)
  const definition = await findExperiment(name, options, WITHOUT_TASKS)
  const { experiment, file, code, root } = definition
  const check = (): void => checkOutput(save, { name: 'an unedited draft', isOne: isUnedited }, [file, ...code])
  check()
  const request = readSettings(experiment, { ...readEnvironment(root), TRIALS_TASKS: '', TRIALS_TIERS: '' }, options)
  const drafted = await draft(definition, request, count, (line) => console.error(printable(line)))

  const { tasks, rejected, model, stopped, spent } = drafted
  if (tasks.length > 0) {
    const notes = [
      `Model-labelled: ${model} wrote these tasks and their answers. Read them before you rely on them.`,
      ...describeCoverage(drafted),
    ]
    const text = `${notes.map((line) => `# ${oneLine(line)}\n`).join('')}${library('yaml').stringify(tasks)}`
    check()
    writeOutput(save, text + sealOf(text))
  }
  const lines = [
    tasks.length > 0
      ? `Wrote ${plural(tasks.length, 'task')} of the ${count} asked for to ${save}. They are model-labelled, and hold your server's data: read them before you commit them.`
      : `No task passed the checks, so ${save} was not written.`,
    ...(tasks.length > 0 ? describeCoverage(drafted) : []),
    ...(stopped ? [stopped] : []),
    ...(rejected.length > 0 ? ['Rejected:'] : []),
    ...indent(rejected.map(({ prompt, reason }) => (prompt ? `${excerpt(prompt, 80)} ${reason}` : reason))),
    `Charged to the budget: ${describeSpend(spent)}.`,
  ]
  return { text: lines.join('\n'), json: drafted, ok: tasks.length > 0 }
}

function describeCoverage({ uncovered, withheld }: Draft): string[] {
  return [
    uncovered.length > 0 ? `No task covers: ${uncovered.join(', ')}` : 'Each tool that was explored has a task.',
    ...(withheld.length > 0
      ? [`Not explored or covered, since they may write or return secrets: ${withheld.join(', ')}`]
      : []),
  ]
}
