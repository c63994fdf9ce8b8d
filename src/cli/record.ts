import { basename, dirname, join, resolve } from 'node:path'
import picomatch from 'picomatch'
import { RECORDING_FILE } from '../core/recording.ts'
import { readRecording } from '../engine/replay/recording.ts'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { shellWord } from '../system/text/escape.ts'
import { formatCount, plural } from '../system/text/format.ts'
import { objectIn, parseJson } from '../system/text/json.ts'
import { shortPath } from '../system/text/short-path.ts'
import { checkOutput } from './output-file.ts'
import type { Printout } from './printout.ts'

export function run(dir: string, out: string, options: { trials?: string; tasks?: string; arms?: string }): Printout {
  if (options.trials !== undefined && !/^[1-9]\d*$/.test(options.trials)) {
    throw new UsageError(`--trials is "${options.trials}". Expected a whole number, such as 1.`)
  }
  const whole = readRecording(resolve(dir))
  const [isTask, isArm] = [options.tasks, options.arms].map((globs) =>
    picomatch(globs?.split(',') ?? '*', { nocase: true }),
  )
  const kept = new Map<string, number>()
  const trials = whole.trials.filter(({ arm, taskId }) => {
    const count = (kept.get(`${arm} ${taskId}`) ?? 0) + 1
    kept.set(`${arm} ${taskId}`, count)
    return isTask?.(taskId) && isArm?.(arm) && count <= Number(options.trials ?? count)
  })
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
