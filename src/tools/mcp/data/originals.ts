import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
  utimesSync,
} from 'node:fs'
import { copyFile, symlink } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, relative } from 'node:path'
import { UsageError } from '../../../system/errors.ts'
import { isUnder } from '../../../system/files.ts'
import { formatCount, plural } from '../../../system/text/format.ts'
import { shortPath } from '../../../system/text/short-path.ts'

const MOST_BYTES = 2 ** 30
const MOST_ENTRIES = 20_000

/** SQLite keeps a part of a database in these. It rebuilds its -shm file. */
export const SIDE_FILES = ['-wal', '-journal']

/** A file, folder or link of one `data` path. */
export interface DataEntry {
  /** What to add to that path: nothing, `-wal` or `/a/b.txt`. */
  suffix: string
  source: string
  stats: Stats
  /** Where a link points, which is within the same path. */
  link?: string
}

/**
 * All that is at a path, folders before their content. A link that leads out of it is followed, since a write through a
 * copy of the link would reach the real file. Throws past the limits.
 */
export function listData(path: string, skipped: string[] = []): DataEntry[] {
  const entries: DataEntry[] = []
  const top = existsSync(path) ? realpathSync(path) : path
  let bytes = 0
  const visit = (suffix: string, source: string, around: string[]): void => {
    const own = lstatSync(source, { throwIfNoEntry: false })
    if (!own || skipped.includes(source) || (own.isSymbolicLink() && !existsSync(source))) return
    const [real, stats] = own.isSymbolicLink() ? [realpathSync(source), statSync(source)] : [source, own]
    if (suffix.startsWith('/') && real !== source && isUnder(top, real) && source.startsWith(top)) {
      entries.push({ suffix, source, stats, link: relative(dirname(source), real) || '.' })
    } else if (stats.isDirectory()) {
      if (around.some((folder) => isUnder(real, folder))) {
        throw new UsageError(
          `${shortPath(source)} is a link to a folder that holds it, so it cannot be copied. Remove the link, or list the other files under "data".`,
        )
      }
      entries.push({ suffix, source: real, stats })
      for (const name of readdirSync(real)) visit(`${suffix}/${name}`, `${real}/${name}`, [...around, real])
    } else if (stats.isFile() && !leadsOut(real, top)) {
      entries.push({ suffix, source: real, stats })
      bytes += stats.size
    }
    if (bytes > MOST_BYTES || entries.length > MOST_ENTRIES) {
      throw new UsageError(
        `${shortPath(path)} holds at least ${formatCount(bytes / 2 ** 20)} MiB in ${plural(entries.length, 'file')}, and every trial would copy it. The limit for a path under "data" is ${MOST_BYTES / 2 ** 20} MiB and ${formatCount(MOST_ENTRIES)} files.\nList only what the server changes, or give it a smaller sample.`,
      )
    }
  }
  for (const suffix of ['', ...SIDE_FILES]) visit(suffix, top + suffix, [])
  return entries
}

/** The .git of a worktree or a submodule is a file that names the repository. Through a copy of it, git would change the real one. */
function leadsOut(file: string, top: string): boolean {
  const [, target] = (basename(file) === '.git' && /^gitdir: (.+)/.exec(readFileSync(file, 'utf8'))) || []
  return target !== undefined && (isAbsolute(target) || !isUnder(top, join(dirname(file), target)))
}

/** The files of a trial's copy. A link in it is the trial's own work and may lead anywhere, so none is followed. */
export function listCopy(path: string): DataEntry[] {
  const visit = (suffix: string): DataEntry[] => {
    const [source, stats] = [path + suffix, lstatSync(path + suffix, { throwIfNoEntry: false })]
    if (!stats?.isDirectory()) return stats ? [{ suffix, source, stats }] : []
    return readdirSync(source).flatMap((name) => visit(`${suffix}/${name}`))
  }
  return ['', ...SIDE_FILES].flatMap(visit)
}

/** A file system that can share blocks between files does so. Times are kept, since servers show them. */
export async function copyData(entries: DataEntry[], to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true })
  const isPlainFolder = ({ stats, link }: DataEntry): boolean => stats.isDirectory() && link === undefined
  for (const { suffix } of entries.filter(isPlainFolder)) mkdirSync(to + suffix, { recursive: true })
  // Node's threads bound how many of these are open at once.
  await Promise.all(
    entries
      .filter((entry) => !isPlainFolder(entry))
      .map(({ suffix, source, link }) =>
        link === undefined ? copyFile(source, to + suffix, constants.COPYFILE_FICLONE) : symlink(link, to + suffix),
      ),
  )
  for (const { suffix, stats, link } of entries)
    if (link === undefined) utimesSync(to + suffix, stats.atimeMs / 1000, stats.mtimeMs / 1000)
}

/** The files that were added, removed or changed. Only a file whose size is the same and whose time is not is read. */
export function findChanged(before: DataEntry[], after: DataEntry[]): string[] {
  const filesOf = (entries: DataEntry[]): Map<string, DataEntry> =>
    new Map(
      entries.flatMap((entry) => (entry.stats.isFile() && entry.link === undefined ? [[entry.suffix, entry]] : [])),
    )
  const [old, now] = [filesOf(before), filesOf(after)]
  const isSame = (suffix: string): boolean => {
    const [x, y] = [old.get(suffix), now.get(suffix)]
    // Opening a database makes an empty side file.
    if (!x || !y) return SIDE_FILES.includes(suffix) && (x ?? y)?.stats.size === 0
    if (x.stats.size !== y.stats.size) return false
    return Math.abs(x.stats.mtimeMs - y.stats.mtimeMs) < 0.01 || readFileSync(x.source).equals(readFileSync(y.source))
  }
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter((suffix) => !isSame(suffix))
  return [...new Set(changed.map((suffix) => (SIDE_FILES.includes(suffix) ? '' : suffix)))].sort()
}

/** The user's data as it was when the run first needed it. Every trial starts from that, whatever happens to the original. */
export class Originals {
  readonly #makeDir: () => string
  readonly #skipped: string[]
  readonly #kept = new Map<string, Promise<DataEntry[]>>()

  /** `skipped` are our own folders, which may lie within the data. */
  constructor(makeDir: () => string, skipped: string[]) {
    this.#makeDir = makeDir
    this.#skipped = skipped
  }

  of(path: string): Promise<DataEntry[]> {
    const keep = async (): Promise<DataEntry[]> => {
      const copy = join(this.#makeDir(), 'data')
      await copyData(listData(path, this.#skipped), copy)
      return listData(copy)
    }
    const kept = this.#kept.get(path) ?? keep()
    this.#kept.set(path, kept)
    return kept
  }

  /** What has become of the original since. */
  async changesTo(path: string): Promise<string[]> {
    return findChanged(await this.of(path), listData(path, this.#skipped))
  }
}
