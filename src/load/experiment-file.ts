import { basename } from 'node:path'
import { z } from 'zod'
import type { Origin } from '../core/resolved.ts'
import { experimentSchema } from '../core/schema.ts'
import { isObject, parseJson } from '../system/text/json.ts'
import { fillVariables } from './config/variables.ts'
import { readDataFile } from './data-file.ts'
import { readEnvironment } from './dotenv.ts'
import type { FieldPath } from './problems.ts'
import type { Written } from './resolve.ts'
import { asJson } from './tasks/fields.ts'
import type { Row } from './tasks/format.ts'
import { Literal, Malformed } from './tasks/format.ts'
import { readTasks } from './tasks/tasks-from.ts'
import { partOf, readYamlDocument } from './yaml.ts'

/** The part of JSON Schema that says which types a field takes. */
interface Shape {
  type?: string | string[]
  anyOf?: Shape[]
  properties?: Record<string, Shape>
  additionalProperties?: Shape | boolean
  items?: Shape
}

/** The fields that take text as it is written, or that read their variables later, when a secret can be kept. */
const UNFILLED = ['server', 'servers', 'shell', 'attacks', 'variant', 'variants']

/** Reads an experiment in YAML into the value that `defineExperiment` would be given. */
export function readExperimentFile(origin: Origin): Written {
  const env = readEnvironment(origin.root)
  return readDataFile(origin.file, (text) => {
    const document = readYamlDocument(text, 'experiment')
    if (Array.isArray(document.value)) {
      throw new Malformed(
        document.lineOf([]),
        `It is a list, as a task file is. An experiment has a server and tasks, such as: tasks: ${basename(origin.file)}`,
      )
    }

    const read = (row: Row, forms: Shape[], path: FieldPath): unknown => {
      const { value, lineOf } = row
      const types = forms.flatMap(({ type }) => type ?? [])
      if (path.join() === 'tasks' && Array.isArray(value)) {
        const rows = value.map((_, index) => partOf(row, index))
        return rows.length === 0 ? [] : readTasks(rows, origin.source)
      }
      if (value instanceof Literal)
        return types.length === 0 ? asJson(value) : types.includes('string') ? value.text : value.value
      if (typeof value === 'string' && value.includes('${') && !path.some((step) => UNFILLED.includes(String(step)))) {
        const refuse = (problem: string): never => {
          throw new Malformed(lineOf([]), `${z.core.toDotPath(path)} ${problem}`)
        }
        const filled = fillVariables(value, (name) => env[name], refuse)
        return types.includes('string') ? filled : (parseJson(filled) ?? filled)
      }
      // `baseline:` with nothing after it.
      if (value === null && path.length === 2 && path[0] === 'arms') return {}
      if (!isObject(value)) return value
      const inner = (step: string | number): unknown => {
        const shapes = forms.map((form) =>
          typeof step === 'number' ? form.items : (form.properties?.[step] ?? form.additionalProperties),
        )
        return read(partOf(row, step), shapes.flatMap(formsOf), [...path, step])
      }
      if (Array.isArray(value)) return value.map((_, index) => inner(index))
      return Object.fromEntries(Object.keys(value).map((key) => [key, inner(key)]))
    }
    const schema = z.toJSONSchema(experimentSchema, { unrepresentable: 'any' }) as Shape
    return { ...origin, value: read(document, [schema], []), lineOf: document.lineOf }
  })
}

function formsOf(shape: Shape | boolean | undefined): Shape[] {
  return typeof shape === 'object' ? (shape.anyOf?.flatMap(formsOf) ?? [shape]) : []
}
