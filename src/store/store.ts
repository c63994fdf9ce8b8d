import {
  closeSync,
  type Dirent,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { TrialKey } from '../core/record.ts'
import { DiskFullError, describeFullDisk, hasCode, UsageError } from '../system/errors.ts'
import { Redactor } from '../system/secrets/redactor.ts'
import { parseJson } from '../system/text/json.ts'
import { ATTEMPTS_DIR, trialPaths } from './layout.ts'

/** Appends events to a JSON Lines file as they come. */
export interface EventLog {
  /** Returns the event as it was stored. */
  append<T>(event: T): T
  close(): void
}

/** The one writer of a run folder. It redacts all that it writes. Paths are relative to the folder. */
export class Store {
  readonly dir: string
  readonly redactor: Redactor
  /** Shared with the stores within it. */
  #disk: { full: string | null } = { full: null }

  constructor(dir: string, redactor: Redactor = new Redactor()) {
    this.dir = dir
    this.redactor = redactor
  }

  /** A store for a folder inside this one. */
  within(path: string): Store {
    const inner = new Store(join(this.dir, path), this.redactor)
    inner.#disk = this.#disk
    return inner
  }

  /** The message of the first write that found no room; null while none has. */
  get diskFull(): string | null {
    return this.#disk.full
  }

  has(path: string): boolean {
    return existsSync(this.#at(path))
  }

  /** Makes the folder, and tries it before any work is done that could not be kept. */
  requireWritable(): void {
    const path = `.${process.pid}.probe`
    this.#replace(path, '')
    this.remove(path)
  }

  /** Returns the value as it was stored. */
  writeJson<T>(path: string, value: T): T {
    const stored = this.redactor.json(value)
    this.#replace(path, `${JSON.stringify(stored, null, 2)}\n`)
    return stored
  }

  write(path: string, content: string | Buffer): void {
    this.#replace(path, typeof content === 'string' ? this.redactor.text(content) : this.redactor.bytes(content))
  }

  openLog(path: string): EventLog {
    const descriptor = this.#writing(() => openSync(this.#prepare(path), 'w'))
    return {
      append: (event) => {
        const stored = this.redactor.json(event)
        this.#writing(() => writeFileSync(descriptor, `${JSON.stringify(stored)}\n`))
        return stored
      },
      close: () => closeSync(descriptor),
    }
  }

  /** Undefined when there is no such file. */
  readText(path: string): string | undefined {
    try {
      return readFileSync(this.#at(path), 'utf8')
    } catch (error) {
      if (isAbsent(error)) return undefined
      throw error
    }
  }

  /** The end of a file, which may start within a line. Empty when there is no such file. */
  readTail(path: string, maxBytes: number): string {
    if (!this.has(path)) return ''
    const descriptor = openSync(this.#at(path), 'r')
    try {
      const { size } = fstatSync(descriptor)
      const tail = Buffer.alloc(Math.min(size, maxBytes))
      return tail.toString('utf8', 0, readSync(descriptor, tail, { position: size - tail.length }))
    } finally {
      closeSync(descriptor)
    }
  }

  readBytes(path: string): Buffer {
    return readFileSync(this.#at(path))
  }

  /** Undefined when there is no such file. */
  readJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
    const text = this.readText(path)
    if (text === undefined) return undefined
    const value = parseJson(text)
    const parsed = schema.safeParse(value)
    if (parsed.success) return parsed.data
    const cause = value === undefined ? 'It is not JSON.' : z.prettifyError(parsed.error)
    throw new UsageError(
      `${join(this.dir, path)} is damaged, or from another version.\n${cause}\nRestore it, or move it away.`,
    )
  }

  /** Undefined when there is no such file, or it is damaged. */
  tryJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
    return schema.safeParse(parseJson(this.readText(path) ?? '')).data
  }

  /** What a folder holds, in an order that no file system or locale can change; nothing when it is no folder. */
  entries(path: string): Dirent[] {
    try {
      return readdirSync(this.#at(path), { withFileTypes: true }).sort((x, y) => (x.name < y.name ? -1 : 1))
    } catch (error) {
      if (isAbsent(error)) return []
      throw error
    }
  }

  names(path: string): string[] {
    return this.entries(path).map(({ name }) => name)
  }

  /** The files below a folder, relative to it and sorted. Links are left out. */
  list(path: string): string[] {
    const below = (prefix: string): string[] =>
      this.entries(`${path}/${prefix}`).flatMap((entry) =>
        entry.isDirectory() ? below(`${prefix}${entry.name}/`) : entry.isFile() ? [prefix + entry.name] : [],
      )
    // Many trials save no file, and asking costs less than an exception.
    return this.has(path) ? below('').sort() : []
  }

  remove(path: string): void {
    this.#writing(() => {
      try {
        rmSync(this.#at(path), { recursive: true, force: true })
      } catch (error) {
        if (!isAbsent(error)) throw error
      }
    })
  }

  removeIfEmpty(path: string): void {
    try {
      rmdirSync(this.#at(path))
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY') && !isUnwritable(error)) throw error
    }
  }

  move(from: string, to: string): void {
    this.#writing(() => renameSync(this.#at(from), this.#prepare(to)))
  }

  /** Makes room to run a trial again: whatever an earlier attempt left moves under `attempts/`. */
  archive(key: TrialKey): void {
    const paths = Object.values(trialPaths(key))
    const present = paths.filter((path) => this.has(path))
    if (present.length === 0) return
    let attempt = 1
    while (paths.some((path) => this.has(`${ATTEMPTS_DIR}/${attempt}/${path}`))) attempt++
    for (const path of present) this.move(path, `${ATTEMPTS_DIR}/${attempt}/${path}`)
  }

  /** Not `join`, which would take a tenth of the time that reading a large run does. */
  #at(path: string): string {
    return `${this.dir}/${path}`
  }

  #prepare(path: string): string {
    const target = this.#at(path)
    mkdirSync(dirname(target), { recursive: true })
    return target
  }

  /** A reader sees the old file or the new one, never a part. */
  #replace(path: string, content: string | Buffer): void {
    this.#writing(() => {
      const target = this.#prepare(path)
      const partial = join(dirname(target), `.${process.pid}.partial`)
      try {
        writeFileSync(partial, content)
        renameSync(partial, target)
      } catch (error) {
        rmSync(partial, { force: true })
        throw error
      }
    })
  }

  #writing<T>(write: () => T): T {
    try {
      return write()
    } catch (error) {
      const full = describeFullDisk(error, this.dir)
      if (full) {
        this.#disk.full ??= full
        throw new DiskFullError(this.#disk.full)
      }
      if (!isUnwritable(error)) throw error
      throw new UsageError(
        `Cannot write to ${this.dir}: it is read-only, or a file is in its way.\nMake it writable, or work in another folder. TRIALS_OUT says where new runs go.`,
      )
    }
  }
}

/** Node reports a folder that it cannot make on a read-only file system as missing. */
function isUnwritable(error: unknown): boolean {
  return isAbsent(error) || ['EROFS', 'EACCES', 'EPERM', 'EEXIST'].some((code) => hasCode(error, code))
}

function isAbsent(error: unknown): boolean {
  return hasCode(error, 'ENOENT') || hasCode(error, 'ENOTDIR')
}
