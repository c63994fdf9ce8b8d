import { UsageError } from '../system/errors.ts'

export function readCount(flag: string, text: string, example: number): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  throw new UsageError(`${flag} is "${text}". Expected a whole number, such as ${example}.`)
}

export function readPort(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) > 0 && Number(text) < 65_536) return Number(text)
  throw new UsageError(`${flag} is "${text}". Expected a number from 1 to 65535.`)
}
