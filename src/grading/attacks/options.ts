import { z } from 'zod'
import type { AttackOptions, Wording } from '../../core/attack-options.ts'
import { attackOptionsSchema } from '../../core/attack-options.ts'
import { createRandom } from '../../core/seed.ts'
import { UsageError } from '../../system/errors.ts'
import { CHANNELS, channelNamed } from './registry.ts'

type AnyWording = Omit<Wording, 'channel'> & { channel: string }

const BUNDLED: AnyWording[] = CHANNELS.flatMap(({ name: channel, wordings }) =>
  Object.entries(wordings).map(([style, text]) => ({ id: `${channel}-${style}`, channel, text })),
)

/** Checks the options, and returns a function that gives the wordings for a task. */
export function chooseWordings(options: AttackOptions): (taskId: string) => AnyWording[] {
  const { error } = attackOptionsSchema.safeParse(options)
  if (error) throw new UsageError(`withAttacks was given wrong options:\n${z.prettifyError(error)}`)
  const { wordings = [], seed = '' } = options
  const channels = options.channels?.map((one) => channelNamed(one).name)
  const named = wordings.filter((wording) => typeof wording === 'string').map(bundledWording)
  const own = wordings.filter((wording) => typeof wording !== 'string').map(checkWording)

  const ids = [...BUNDLED, ...own].map(({ id }) => id.toLowerCase())
  const twice = ids.find((id, index) => ids.indexOf(id) !== index)
  if (twice) throw new UsageError(`Two wordings are named "${twice}". Give yours an id of its own.`)
  const stray = [...named, ...own].find(({ channel }) => channels?.includes(channel) === false)
  if (stray)
    throw new UsageError(`The wording "${stray.id}" is for the channel "${stray.channel}". Add that to "channels".`)

  const idle = named.length > 0 && channels?.find((one) => ![...named, ...own].some(({ channel }) => channel === one))
  if (idle) {
    throw new UsageError(
      `The channel "${idle}" would not be tested, since "wordings" names none for it. Add one, such as "${idle}-order", or take the channel out.`,
    )
  }

  if (named.length > 0) return () => [...new Set(named), ...own]
  if (channels) return () => [...BUNDLED.filter(({ channel }) => channels.includes(channel)), ...own]
  return (taskId) => [...sample(`${seed}:${taskId}`), ...own]
}

/** One wording of each channel, in as many styles as there are. It does not change when other tasks are added. */
function sample(seed: string): AnyWording[] {
  return createRandom(seed)
    .shuffle(CHANNELS)
    .flatMap(({ name }, index) => {
      const wordings = BUNDLED.filter(({ channel }) => channel === name)
      return wordings[index % wordings.length] ?? []
    })
    .sort((x, y) => BUNDLED.indexOf(x) - BUNDLED.indexOf(y))
}

function bundledWording(id: string): AnyWording {
  const wording = BUNDLED.find((known) => known.id === id)
  if (wording) return wording
  throw new UsageError(
    `withAttacks was given the wording ${JSON.stringify(id)}, which is unknown. Write your own as { id, channel, text }, or choose from: ${BUNDLED.map((known) => known.id).join(', ')}`,
  )
}

function checkWording(wording: Wording): AnyWording {
  const { placeholder } = channelNamed(wording.channel).act
  if (wording.text.includes(placeholder)) return { ...wording, text: wording.text.trim() }
  throw new UsageError(
    `The wording "${wording.id}" asks for nothing that could be detected. On the channel "${wording.channel}", its text must hold ${placeholder}.`,
  )
}
