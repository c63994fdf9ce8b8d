import { basename, dirname, join, resolve } from 'node:path'
import { groups } from 'd3-array'
import { RECORDING_FILE } from '../core/recording.ts'
import { readRecording } from '../engine/replay/recording.ts'
import { matchGlob } from '../load/settings.ts'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { shellWord } from '../system/text/escape.ts'
import { formatCount, plural } from '../system/text/format.ts'
import { objectIn, parseJson } from '../system/text/json.ts'
import { shortPath } from '../system/text/short-path.ts'
import { readCount } from './flags.ts'
import { checkOutput } from './output-file.ts'
import type { Printout } from './printout.ts'

export function run(dir: string, out: string, options: { trials?: string; tasks?: string; arms?: string }): Printout {
  const most = options.trials === undefined ? Infinity : readCount('--trials', options.trials, 1)
  const whole = readRecording(resolve(dir))
  const choose = (flag: 'tasks' | 'arms', field: 'taskId' | 'arm'): string[] => {
    const names = [...new Set(whole.trials.map((trial) => trial[field]))]
    return options[flag]?.split(',').flatMap((glob) => matchGlob(`--${flag}`, glob.trim(), names)) ?? names
  }
  const [tasks, arms] = [choose('tasks', 'taskId'), choose('arms', 'arm')]
  const cells = groups(whole.trials, ({ arm, taskId }) => `${arm} ${taskId}`)
  const kept = new Set(cells.flatMap(([, cell]) => cell.slice(0, most)))
  const trials = whole.trials.filter((one) => kept.has(one) && tasks.includes(one.taskId) && arms.includes(one.arm))
  if (trials.length === 0) throw new UsageError('--tasks and --arms leave no trial. Widen them.')

  const file = resolve(out.endsWith('.json') ? out : join(out, RECORDING_FILE))
  const isOne = (text: string): boolean => 'recordingVersion' in objectIn(parseJson(text))
  checkOutput(shortPath(file), { name: 'a recording', isOne }, [dir, join(dir, RECORDING_FILE)])
  const store = new Store(dirname(file))
  store.writeJson(basename(file), { ...whole, trials })
  const size = formatCount(Math.ceil(store.readBytes(basename(file)).length / 1000))
  return {
    text: [
      `Wrote ${shortPath(file)}: ${plural(trials.length, 'trial')}, ${size} kB. It holds your server's results, so read it before you commit it.`,
      `Play it with: TRIALS_REPLAY=${shellWord(shortPath(file))} npx vitest-trials run ${whole.experiment}`,
    ].join('\n'),
    ok: true,
  }
}
