import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { median } from 'd3-array'
import { execa } from 'execa'
import { Store } from '../src/store/store.ts'
import { writeInventedRun } from './report-run.ts'

export const REPORT_TARGET = { records: 10_000, ratio: 4, peakMb: 400 }

/** The least that any report must do: find, read and parse the records. It loads no package. */
const FLOOR = `
import { readdirSync, readFileSync } from 'node:fs'
const results = process.argv[2] + '/results'
for (const arm of readdirSync(results))
  for (const task of readdirSync(results + '/' + arm))
    for (const name of readdirSync(results + '/' + arm + '/' + task))
      if (name.endsWith('.json')) JSON.parse(readFileSync(results + '/' + arm + '/' + task + '/' + name, 'utf8'))
`

/** Loaded before each command, the floor included. */
const PEAK_PROBE = `
process.on('exit', () => require('node:fs').writeFileSync(__filename + '.kb', String(process.resourceUsage().maxRSS)))
`

export interface Measurement {
  /** The median over the rounds. */
  ms: number
  /** The highest resident memory in any round. */
  peakMb: number
}

export interface ReportBenchmark {
  records: number
  floor: Measurement
  /** summary.json, report.md and the charts. */
  report: Measurement
  ratio: number
  met: boolean
  /** With report.html too, measured once. */
  withPage: Measurement & { pageMb: number }
}

/**
 * Times the report against the floor, each as a whole command, in alternating rounds.
 * `command` gives Node's arguments for reporting on a folder, with or without report.html.
 */
export async function benchmarkReport(
  command: (dir: string, options: { html: boolean }) => string[],
  { records = REPORT_TARGET.records, rounds = 7 } = {},
): Promise<ReportBenchmark> {
  const root = mkdtempSync(join(tmpdir(), 'report-bench-'))
  try {
    const [dir, floorScript, probe] = [join(root, 'run'), join(root, 'floor.mjs'), join(root, 'probe.cjs')]
    writeInventedRun(new Store(dir), records)
    writeFileSync(floorScript, FLOOR)
    writeFileSync(probe, PEAK_PROBE)
    const measure = async (args: string[]): Promise<Measurement> => {
      const { durationMs } = await execa(process.execPath, ['--require', probe, ...args])
      return { ms: durationMs, peakMb: Number(readFileSync(`${probe}.kb`, 'utf8')) / 1024 }
    }

    const [floors, reports]: [Measurement[], Measurement[]] = [[], []]
    for (let round = 0; round < rounds; round++) {
      floors.push(await measure([floorScript, dir]))
      reports.push(await measure(command(dir, { html: false })))
    }
    const [floor, report] = [combine(floors), combine(reports)]
    const ratio = report.ms / floor.ms
    const withPage = await measure(command(dir, { html: true }))
    return {
      records,
      floor,
      report,
      ratio,
      met: ratio <= REPORT_TARGET.ratio && report.peakMb < REPORT_TARGET.peakMb,
      withPage: { ...withPage, pageMb: statSync(join(dir, 'report.html')).size / 2 ** 20 },
    }
  } finally {
    rmSync(root, { recursive: true, force: true })
  }
}

function combine(rounds: Measurement[]): Measurement {
  return { ms: median(rounds, ({ ms }) => ms) ?? 0, peakMb: Math.max(...rounds.map(({ peakMb }) => peakMb)) }
}
