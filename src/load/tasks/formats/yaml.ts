import { isObject } from '../../../system/text/json.ts'
import { partOf, readYamlDocuments } from '../../yaml.ts'
import type { TaskFormat } from '../format.ts'
import { Literal, Malformed, NO_LIST } from '../format.ts'

/** A list of tasks, or an object with one under `tasks`. A file may hold several documents. */
export const readYaml: TaskFormat = (text) =>
  readYamlDocuments(text).flatMap((document) => {
    const list = isObject(document.value) && 'tasks' in document.value ? partOf(document, 'tasks') : document
    if (list.value === null) return []
    if (!isObject(list.value) || list.value instanceof Literal) throw new Malformed(list.lineOf([]), NO_LIST)
    return Array.isArray(list.value) ? list.value.map((_, index) => partOf(list, index)) : list
  })
