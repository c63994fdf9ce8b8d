import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Task } from '../../core/task.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile } from '../../system/files.ts'
import { excerpt, formatCount } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { readDataFile } from '../data-file.ts'
import { fieldNamed } from './fields.ts'
import type { Row } from './format.ts'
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
    throw new UsageError(`There is no task file at ${file}. Check the path, which starts from the file that names it.`)
  if (!format) throw new UsageError(`${file} has an unknown extension. Use one of: ${Object.keys(FORMATS).join(', ')}`)
  return readDataFile(path, (text) => readTasks(format(text), file)).map((task) => ({ ...task, file: path }))
}

/** Throws with the line of each mistake in `file`. */
export function readTasks(all: Row[], file: string): Task[] {
  const rows = all.filter(({ value }) => value !== null)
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
    const hasId = Object.keys(Object(row.value)).some((name) => fieldNamed(name) === 'id')
    const clash = hasId ? `The id "${task.id}" is already used by` : 'It has the same prompt as'
    if (twin)
      problems.add(
        `${file}:${row.lineOf(['id'])}: ${clash} the task on line ${formatCount(twin.lineOf(['id']))}. Give each an id of its own.`,
      )
    else firstWith.set(task.id.toLowerCase(), row)
    tasks.push(task)
  }
  if (problems.size > 0) throw new UsageError([...problems].join('\n'))
  return tasks
}
