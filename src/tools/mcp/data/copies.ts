import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, relative, resolve } from 'node:path'
import type { Stage } from '../../../core/plan.ts'
import { UsageError } from '../../../system/errors.ts'
import { isFile, isFolder, isUnder } from '../../../system/files.ts'
import type { Command } from '../../../system/process/protocol.ts'
import type { Workspace } from '../../../system/process/workspace.ts'
import { copyData, findChanged, listData, type Originals, SIDE_FILES } from './originals.ts'
import { redirect, withHome } from './redirect.ts'

/** A server's command, and the folder that it starts in: null for the work folder. */
export type Placed = Omit<Command, 'cwd'> & { cwd: string | null }

export const isScript = (word: string): boolean => /\.([cm]?[jt]s|py|rb|sh|php|jar|dll|wasm)$/.test(word)

/**
 * One trial's copies of its servers' data. They lie in a mirror of the project, in which all else is a link to the real
 * thing. So a server that starts there, or is given a path there, finds the copies and still finds its code.
 */
export class Copies {
  readonly #originals: Originals
  readonly #workspace: Workspace
  readonly #place: Pick<Stage, 'root' | 'dir' | 'env'>
  /** By the original's path. */
  readonly #made = new Map<string, string>()

  constructor(originals: Originals, workspace: Workspace, place: Pick<Stage, 'root' | 'dir' | 'env'>) {
    this.#originals = originals
    this.#workspace = workspace
    this.#place = place
  }

  /** The copies, with what SQLite keeps beside them. */
  get paths(): string[] {
    return [...this.#made.values()].flatMap(withSideFiles)
  }

  /** Copies a server's data, and points its command at the copies. `roots` are the copied folders that it is given. */
  async give(data: string[], server: Placed, label: string): Promise<Placed & { roots: string[] }> {
    const { dir, root, env } = this.#place
    const home = env.HOME ?? homedir()
    const listed = [...new Set(data.map((path) => resolve(dir, withHome(path, home))))]
    const paths = listed.filter((path) => !listed.some((other) => other !== path && isUnder(other, path)))
    const inProject = (path: string): boolean => [root, dir, server.cwd ?? dir].some((one) => isUnder(one, path))
    const start = server.cwd ?? this.#workspace.workDir

    // A folder of the project that holds data leads to the copy too, and so does a script that looks beside itself.
    const folders = paths.flatMap((path) => ancestorsOf(path).filter((one) => inProject(one) || one === dirname(path)))
    const scripts = server.args
      .map((word) => resolve(start, word))
      .filter((path) => isScript(path) && inProject(path) && !path.includes('/node_modules/') && isFile(path))
    const { args, variables, found } = redirect(
      server,
      { paths, others: [...folders, ...scripts], home },
      this.#mirrored,
    )

    for (const path of paths) {
      const isGiven = found.some((one) => isUnder(one, path))
      const isInWork = !isGiven && server.cwd === null && isUnder(dir, path)
      if (!isGiven && !isInWork && !(server.cwd !== null && inProject(path))) {
        throw new UsageError(
          `The ${label} would not find its copy of ${path}: that path is in neither its args nor its env, nor in the folder that it starts in.\nPass it the path in one of those. If it has no such setting, the only way on is writes: allow.`,
        )
      }
      if (isInWork) await this.#copy(path, join(start, relative(dir, path)))
      await this.#copy(path, this.#mirrored(path))
    }
    const own = scripts.filter((script) => !paths.some((path) => isUnder(path, script)))
    this.#mirror(paths, own, server.cwd, (folder) => inProject(folder) || found.includes(folder))

    const cwd = server.cwd === null ? null : this.#mirrored(server.cwd)
    const roots = args
      .map((word) => resolve(cwd ?? start, word))
      .filter((path) => paths.some((one) => isUnder(this.#mirrored(one), path)) && isFolder(path))
    return { command: server.command, args, env: variables, cwd, roots }
  }

  readonly #mirrored = (path: string): string => join(this.#workspace.root, 'data', path)

  /** Fills the folders above the copies with links. A script is copied, since Node and Python follow a link to one. */
  #mirror(paths: string[], scripts: string[], cwd: string | null, isShown: (folder: string) => boolean): void {
    for (const script of scripts) {
      mkdirSync(dirname(this.#mirrored(script)), { recursive: true })
      rmSync(this.#mirrored(script), { force: true })
      copyFileSync(script, this.#mirrored(script))
    }
    const above = [...paths, ...scripts, ...(cwd === null ? [] : [join(cwd, '_')])].flatMap(ancestorsOf)
    const taken = new Set([...above, ...paths.flatMap(withSideFiles)])
    for (const folder of new Set(above.filter((one) => !paths.some((path) => isUnder(path, one))))) {
      mkdirSync(this.#mirrored(folder), { recursive: true })
      const names = existsSync(folder) && isShown(folder) ? readdirSync(folder) : ['node_modules']
      for (const real of names.map((name) => join(folder, name))) {
        const isFree = !taken.has(real) && !lstatSync(this.#mirrored(real), { throwIfNoEntry: false })
        if (isFree && existsSync(real)) symlinkSync(real, this.#mirrored(real))
      }
    }
  }

  /** The files that differ from the originals, by their paths from the experiment's folder. Undefined without `data`. */
  async changed(): Promise<string[] | undefined> {
    if (this.#made.size === 0) return undefined
    const lists = [...this.#made].map(async ([path, copy]) =>
      this.#named(path, findChanged(await this.#originals.of(path), listData(copy))),
    )
    return (await Promise.all(lists)).flat().sort()
  }

  /** The same for the originals themselves, which no trial should reach. */
  async changedOriginals(): Promise<string[]> {
    return (
      await Promise.all(
        [...this.#made.keys()].map(async (path) => this.#named(path, await this.#originals.changesTo(path))),
      )
    ).flat()
  }

  #named(path: string, suffixes: string[]): string[] {
    return suffixes.map((suffix) => relative(this.#place.dir, path + suffix))
  }

  /** Servers that shared a file share its copy. */
  async #copy(path: string, to: string): Promise<void> {
    const made = this.#made.get(path)
    if (made === to) return
    mkdirSync(dirname(to), { recursive: true })
    // An earlier server's mirror may have a link to the original here.
    if (lstatSync(to, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(to)
    if (made) return symlinkSync(made, to)
    this.#made.set(path, to)
    await copyData(await this.#originals.of(path), to)
  }
}

function ancestorsOf(path: string): string[] {
  return path === dirname(path) ? [] : [...ancestorsOf(dirname(path)), dirname(path)]
}

const withSideFiles = (path: string): string[] => ['', '-shm', ...SIDE_FILES].map((side) => path + side)
