import { pathToFileURL } from 'node:url'

/**
 * The tokenizer's vocabulary is an array literal of 200,000 strings. Node reads it several times faster as JSON.
 *
 * @type {import('rolldown').Plugin}
 */
export const vocabularyAsJson = {
  name: 'vocabulary-as-json',
  load: {
    filter: { id: /gpt-tokenizer\/esm\/bpeRanks\/\w+\.js$/ },
    async handler(id) {
      const { default: ranks } = await import(pathToFileURL(id).href)
      const file = this.emitFile({ type: 'asset', name: 'vocabulary.json', source: JSON.stringify(ranks) })
      return `import { readFileSync } from 'node:fs'
        export default JSON.parse(readFileSync(new URL(import.meta.ROLLUP_FILE_URL_${file}), 'utf8'))`
    },
  },
}
