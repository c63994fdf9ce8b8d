import Ajv from 'ajv'
import Ajv2019 from 'ajv/dist/2019.js'
import Ajv2020 from 'ajv/dist/2020.js'
import fc from 'fast-check'

export const DRAFT_7 = 'http://json-schema.org/draft-07/schema#'
const DRAFT_2019 = 'https://json-schema.org/draft/2019-09/schema'
export const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema'

const options = { strict: false, validateSchema: false, logger: false, addUsedSchema: false, meta: false }
const validators = {
  [DRAFT_7]: new Ajv({ ...options, ignoreKeywordsWithRef: true }),
  [DRAFT_2019]: new Ajv2019(options),
  [DRAFT_2020]: new Ajv2020(options),
}

/** By the schema's own draft, or else by MCP's default. */
export const compile = (schema) => validators[schema.$schema ?? DRAFT_2020].compile(schema)

const name = fc.constantFrom('title', '$schema', '$defs', 'a', 'result')
const few = (item) => fc.array(item, { minLength: 1, maxLength: 2 })

export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 'x', null),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(name, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}))

/** Schemas whose references lead only to `targets`, so that none goes round in a circle. */
function schemaOver(targets) {
  const ref = targets.length > 0 ? [fc.constantFrom(...targets)] : []
  const leaf = fc.oneof(
    fc.record({ type: fc.constantFrom('object', 'array', 'string', 'number') }),
    fc.record({ required: fc.uniqueArray(name, { minLength: 1, maxLength: 2 }) }),
    fc.record({ const: value }),
    fc.record({ enum: few(value) }),
    fc.record({ title: fc.constant('T'), default: value }),
    fc.constantFrom({ minProperties: 2 }, { uniqueItems: true }, { dependentRequired: { a: ['title'] } }),
    fc.constantFrom({ additionalProperties: false }, { unevaluatedProperties: false }),
    ...ref,
    ...ref,
  )
  const { schema } = fc.letrec((tie) => ({
    schema: few(fc.oneof({ maxDepth: 3 }, leaf, tie('nested'))).map((parts) => Object.assign({}, ...parts)),
    nested: fc.oneof(
      { arbitrary: fc.record({ properties: fc.dictionary(name, tie('schema'), { maxKeys: 3 }) }), weight: 5 },
      ...['items', 'not', 'additionalProperties'].map((keyword) => fc.record({ [keyword]: tie('schema') })),
      ...['anyOf', 'oneOf', 'allOf', 'prefixItems'].map((keyword) => fc.record({ [keyword]: few(tie('schema')) })),
    ),
  }))
  return schema
}

const refs = (...targets) => targets.map(($ref) => ({ $ref }))
const [LAST, OLD, FIRST] = ['#/$defs/a~1b%20c', '#/definitions/title', '#/$defs/title']

export const schema = fc
  .record({
    draft: fc.constantFrom({}, ...Object.keys(validators).map(($schema) => ({ $schema }))),
    root: schemaOver(refs(FIRST, OLD, `${FIRST}/allOf/0`)),
    first: schemaOver(refs(OLD)),
    old: schemaOver(refs(LAST)),
    last: schemaOver([]),
    anchored: fc.option(schemaOver([]), { freq: 2, nil: undefined }),
  })
  .map(({ draft, root, first, old, last, anchored }) => {
    const $defs = { title: { title: 'First', allOf: [first] }, 'a/b c': last }
    const isAnchored = anchored && draft.$schema === DRAFT_2020
    const whole = {
      ...draft,
      ...root,
      ...(isAnchored && { propertyNames: { $ref: '#far' } }),
      $defs: isAnchored ? { ...$defs, far: { $anchor: 'far', allOf: [anchored] } } : $defs,
      definitions: { title: old },
    }
    return JSON.parse(JSON.stringify(whole))
  })
