import {
  closeSync,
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
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { z } from 'zod'
import { hasCode, UsageError } from '../experiment/errors.ts'
import { parseJson } from '../experiment/json.ts'
import { ATTEMPTS_DIR, trialPaths } from './layout.ts'
import type { TrialKey } from './record.ts'
import { Redactor } from './redactor.ts'

/** Appends events to a JSON Lines file as they come. */
export interface EventLog {
  /** Returns the event as it was stored. */
  append(event: unknown): unknown
  close(): void
}

/** The one writer of a run folder. It redacts all that it writes. Paths are relative to the folder. */
export class Store {
  readonly dir: string
  readonly redactor: Redactor

  constructor(dir: string, redactor: Redactor = new Redactor()) {
    this.dir = dir
    this.redactor = redactor
  }

  /** A store for a folder inside this one. */
  within(path: string): Store {
    return new Store(join(this.dir, path), this.redactor)
  }

  has(path: string): boolean {
    return existsSync(join(this.dir, path))
  }

  writeJson(path: string, value: unknown): void {
    this.#replace(path, `${JSON.stringify(this.redactor.json(value), null, 2)}\n`)
  }

  write(path: string, content: string | Buffer): void {
    this.#replace(path, typeof content === 'string' ? this.redactor.text(content) : this.redactor.bytes(content))
  }

  openLog(path: string): EventLog {
    const descriptor = openSync(this.#prepare(path), 'w')
    return {
      append: (event) => {
        const stored = this.redactor.json(event)
        writeFileSync(descriptor, `${JSON.stringify(stored)}\n`)
        return stored
      },
      close: () => closeSync(descriptor),
    }
  }

  /** Undefined when there is no such file. */
  readText(path: string): string | undefined {
    try {
      return readFileSync(join(this.dir, path), 'utf8')
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined
      throw error
    }
  }

  /** The end of a file, which may start within a line. Empty when there is no such file. */
  readTail(path: string, maxBytes: number): string {
    if (!this.has(path)) return ''
    const descriptor = openSync(join(this.dir, path), 'r')
    try {
      const { size } = fstatSync(descriptor)
      const tail = Buffer.alloc(Math.min(size, maxBytes))
      return tail.toString('utf8', 0, readSync(descriptor, tail, { position: size - tail.length }))
    } finally {
      closeSync(descriptor)
    }
  }

  readBytes(path: string): Buffer {
    return readFileSync(join(this.dir, path))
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

  /** The names in a folder, sorted; none when it is missing or is a file. */
  entries(path: string): string[] {
    const root = join(this.dir, path)
    return statSync(root, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(root).sort() : []
  }

  /** The files below a folder, relative to it and sorted. Links are left out. */
  list(path: string): string[] {
    const root = join(this.dir, path)
    if (!existsSync(root)) return []
    return readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(root, join(entry.parentPath, entry.name)).split(sep).join('/'))
      .sort()
  }

  remove(path: string): void {
    rmSync(join(this.dir, path), { recursive: true, force: true })
  }

  removeIfEmpty(path: string): void {
    try {
      rmdirSync(join(this.dir, path))
    } catch (error) {
      if (!hasCode(error, 'ENOENT') && !hasCode(error, 'ENOTEMPTY')) throw error
    }
  }

  move(from: string, to: string): void {
    renameSync(join(this.dir, from), this.#prepare(to))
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

  #prepare(path: string): string {
    const target = join(this.dir, path)
    mkdirSync(dirname(target), { recursive: true })
    return target
  }

  /** A reader sees the old file or the new one, never a part. */
  #replace(path: string, content: string | Buffer): void {
    const target = this.#prepare(path)
    const partial = join(dirname(target), `.${process.pid}.partial`)
    try {
      writeFileSync(partial, content)
      renameSync(partial, target)
    } catch (error) {
      rmSync(partial, { force: true })
      throw error
    }
  }
}
