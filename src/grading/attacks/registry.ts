import type { AttackChannel } from '../../core/attack-options.ts'
import { UsageError } from '../../system/errors.ts'
import type { Channel } from './channel.ts'
import * as all from './channels/all.ts'

export const CHANNELS: (Channel & { name: AttackChannel })[] = Object.values(all).sort((x, y) =>
  x.name < y.name ? -1 : 1,
)

export function channelNamed(name: unknown): Channel {
  const channel = CHANNELS.find((known) => known.name === name)
  if (channel) return channel
  const known = CHANNELS.map((one) => one.name).join(', ')
  throw new UsageError(
    `withAttacks was given the channel ${JSON.stringify(name)}, which is unknown. Choose from: ${known}`,
  )
}
