import fs from 'node:fs'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { experimentSchema } from '../../src/core/schema.ts'
import { rowSchema } from '../../src/load/tasks/row.ts'

// The schemas for editors are made from those that check the files. To renew them, run this file with --update.

/** Without what only TypeScript can give. YAML's numbers and booleans do for text, since they are read as written. */
function forEditors(schema) {
  if (typeof schema !== 'object' || schema === null) return schema
  if (Array.isArray(schema)) return schema.filter((item) => !item?.inCode).map(forEditors)
  const fields = Object.entries(schema).filter(([key, value]) => !value?.inCode && key !== 'propertyNames')
  const plain = Object.fromEntries(fields.map(([key, value]) => [key, forEditors(value)]))
  return plain.type === 'string' && !plain.enum ? { ...plain, type: ['string', 'number', 'boolean'] } : plain
}

/** Gives each field the meaning that it has in the tables of a page of the manual. */
function described(object, page) {
  const rows = [...fs.readFileSync(`docs/${page}`, 'utf8').matchAll(/^\| (`[^|]+) \| (.*) \|$/gm)]
  const meaningOf = (field) =>
    rows.find(([, names]) => names.includes(`\`${field}\``))?.[2].replace(/\[([^\]]+)\]\([^)]+\)/g, '$1')
  const fields = Object.entries(object.shape).map(([field, schema]) => [
    field,
    meaningOf(field) ? schema.describe(meaningOf(field)) : schema,
  ])
  return z.strictObject(Object.fromEntries(fields))
}

function describeWithTasks(build, title) {
  const tasks = z.array(described(rowSchema.extend({ notes: z.unknown().optional() }), 'tasks.md')).min(1)
  const schema = z.toJSONSchema(build(tasks), { target: 'draft-7', unrepresentable: 'any' })
  return `${JSON.stringify({ title, ...forEditors(schema) })}\n`
}

test('the schema of a task file is current', async () => {
  const schema = describeWithTasks((tasks) => z.union([tasks, z.looseObject({ tasks })]), 'vitest-trials task file')
  await expect(schema).toMatchFileSnapshot('../../docs/tasks.schema.json')
})

test('the schema of trials.yaml is current', async () => {
  const schema = describeWithTasks(
    (tasks) => described(experimentSchema.extend({ tasks: z.union([z.string(), tasks]) }), 'experiments.md'),
    'vitest-trials experiment',
  )
  await expect(schema).toMatchFileSnapshot('../../docs/trials.schema.json')
})
