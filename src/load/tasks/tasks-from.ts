import { statSync } from 'node:fs'
import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Task } from '../../core/task.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import { excerpt, formatCount } from '../../system/text/format.ts'
import { lineAt } from '../../system/text/line-at.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { Malformed, NO_LIST, type TaskFormat } from './format.ts'
import { readCsv } from './formats/csv.ts'
import { readJson, readJsonLines } from './formats/json.ts'
import { readXml } from './formats/xml.ts'
import { readYaml } from './formats/yaml.ts'
import { readRow } from './row.ts'

const FORMATS: Record<string, TaskFormat> = {
  ...{ '.yaml': readYaml, '.yml': readYaml },
  ...{ '.json': readJson, '.jsonl': readJsonLines, '.ndjson': readJsonLines },
  ...{ '.csv': readCsv, '.tsv': readCsv },
  '.xml': readXml,
}

const MOST_BYTES = 2 * 2 ** 20
const MOST_PROBLEMS = 10

/**
 * The tasks in a file of YAML, JSON, JSON Lines, CSV or mcp-builder's XML.
 *
 * @example tasks: tasksFrom(new URL('tasks.yaml', import.meta.url))
 */
export function tasksFrom(url: URL): Task[] {
  if (!(url instanceof URL))
    throw new UsageError(`tasksFrom takes a URL: new URL(${JSON.stringify(url)}, import.meta.url)`)
  const path = fileURLToPath(url)
  const file = shortPath(path)
  const format = FORMATS[extname(path).toLowerCase()]
  if (!isFile(path))
    throw new UsageError(
      `There is no task file at ${file}. Check the path, which is relative to the file that calls tasksFrom.`,
    )
  if (!format) throw new UsageError(`${file} has an unknown extension. Use one of: ${Object.keys(FORMATS).join(', ')}`)
  if (statSync(path).size > MOST_BYTES)
    throw new UsageError(`${file} is over the limit of ${MOST_BYTES / 2 ** 20} MiB. Split it.`)
  try {
    return readTasks(readSavedText(path).replace(/\r\n?/g, '\n'), format, file)
  } catch (error) {
    throw error instanceof Malformed ? new UsageError(`${file}:${error.line}: ${error.message}`) : error
  }
}

function readTasks(text: string, format: TaskFormat, file: string): Task[] {
  if (text.includes('\uFFFD'))
    throw new Malformed(lineAt(text, text.indexOf('\uFFFD')), 'A character here is not UTF-8. Save the file as UTF-8.')
  const rows = format(text).filter(({ value }) => value !== null)
  if (rows.length === 0) throw new Malformed(1, `It holds no task. ${NO_LIST}`)

  const [tasks, problems]: [Task[], Set<string>] = [[], new Set()]
  const firstWith = new Map<string, (typeof rows)[number]>()
  for (const row of rows) {
    if (problems.size >= MOST_PROBLEMS) break
    const task = readRow(row, file)
    if (Array.isArray(task)) {
      for (const { path, message } of task) problems.add(`${file}:${row.lineOf(path)}: ${excerpt(message, 300)}`)
      continue
    }
    const twin = firstWith.get(task.id.toLowerCase())
    if (twin)
      problems.add(
        `${file}:${row.lineOf(['id'])}: The id "${task.id}" is already used by the task on line ${formatCount(twin.lineOf(['id']))}. Give each an id of its own.`,
      )
    else firstWith.set(task.id.toLowerCase(), row)
    tasks.push(task)
  }
  if (problems.size > 0) throw new UsageError([...problems].join('\n'))
  return tasks
}
