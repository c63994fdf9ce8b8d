import { placeVariant, type Variant } from '../core/variant.ts'
import { variantSchema } from '../core/variant-schema.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import { printable } from '../system/text/format.ts'
import { isObject } from '../system/text/json.ts'
import { shortPath } from '../system/text/short-path.ts'
import { readDataFile } from './data-file.ts'
import { problemsOf } from './problems.ts'
import { asJson } from './tasks/fields.ts'
import { Malformed } from './tasks/format.ts'
import { readYamlDocument } from './yaml.ts'

/** Reads a YAML or JSON file that holds one variant. */
export function readVariantFile(path: string): Variant {
  if (!isFile(path)) throw new UsageError(`There is no variant at ${path}. Expected a YAML file, such as: slim: true`)
  return readDataFile(path, (text) => {
    const document = readYamlDocument(text, 'variant')
    if (!isObject(document.value) || Array.isArray(document.value)) {
      throw new Malformed(document.lineOf([]), 'Expected the fields of a variant, such as: slim: true')
    }
    const placeOf: Parameters<typeof placeVariant>[1] = (field) => `${shortPath(path)}:${document.lineOf(field)}`
    const { data: variant, error } = variantSchema.safeParse(asJson(document.value), { reportInput: true })
    if (error) {
      const lines = problemsOf(error.issues).map((one) => `${placeOf(one.path)}: ${one.message}`)
      throw new UsageError(printable(lines.join('\n')))
    }
    placeVariant(variant, placeOf)
    return variant
  })
}
