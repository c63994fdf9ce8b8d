// The least that a command on a run must do: find, read and parse its files. It loads no package.
//   node read-run.js DIR            the records
//   node read-run.js DIR evidence   the events, the wire and the agent's files too
import { existsSync, readdirSync, readFileSync } from 'node:fs'

const [dir, evidence] = process.argv.slice(2)

/** @type {(path: string) => unknown} */
const parse = (path) => JSON.parse(readFileSync(path, 'utf8'))

for (const arm of readdirSync(`${dir}/results`)) {
  for (const task of readdirSync(`${dir}/results/${arm}`)) {
    for (const name of readdirSync(`${dir}/results/${arm}/${task}`)) {
      if (!name.endsWith('.json')) continue
      const trial = `${arm}/${task}/${name.slice(0, -'.json'.length)}`
      parse(`${dir}/results/${trial}.json`)
      if (!evidence) continue
      for (const log of ['events', 'wire']) {
        for (const line of readFileSync(`${dir}/transcripts/${trial}.${log}.jsonl`, 'utf8').split('\n'))
          if (line) JSON.parse(line)
      }
      if (!existsSync(`${dir}/results/${trial}`)) continue
      for (const file of readdirSync(`${dir}/results/${trial}`)) parse(`${dir}/results/${trial}/${file}`)
    }
  }
}
